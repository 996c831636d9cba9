//go:build interop

// Package replicas runs two proxies behind a real nginx, set up as docs/deploy.md says.
package replicas

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

const (
	token = "a-token-that-the-replicas-share"
	host  = "mcp.example.com"
)

// A replica has a home of its own, as it would on another machine.
type replica struct {
	*harness.Process
	home    *harness.Home
	address string
}

// A site is nginx and its replicas, each of which has the servers "old" and "new".
type site struct {
	t        *testing.T
	replicas []*replica
	address  string
	trust    *x509.CertPool
}

// fromManual is the first group of the first match in the page.
func fromManual(t *testing.T, pattern string) string {
	page, err := os.ReadFile(filepath.Join(harness.Root(), "docs", "deploy.md"))
	require.NoError(t, err)
	match := regexp.MustCompile(pattern).FindSubmatch(page)
	require.NotNil(t, match, pattern)
	return string(match[1])
}

func startReplica(t *testing.T) *replica {
	r := &replica{home: harness.NewHome(t), address: harness.FreeAddress(t)}
	r.home.Write("token", token+"\n")
	r.home.Servers(harness.Object{
		"old": harness.FixtureEntry(t, "-era", "legacy", "-record", r.home.Write("seen", "")),
		"new": harness.FixtureEntry(t, "-era", "modern", "-record", r.home.Path("seen")),
	})
	command := strings.NewReplacer("%i", r.address, "%d", r.home.Dir).Replace(fromManual(t, `ExecStart=\S+ (.*)`))
	r.Process = r.home.Start(strings.Fields(command)...)
	harness.Eventually(t, "a replica to listen", func() bool { return strings.Contains(r.Log(), "Listening") })
	return r
}

// nginxFrame stands for /etc/nginx/nginx.conf. It keeps nginx to one process, and its files to the home.
const nginxFrame = `daemon off; master_process off; pid nginx.pid; events {}
http {
	access_log off;
	client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
	include clawmcp.conf;
}`

func startSite(t *testing.T) *site {
	s := &site{t: t, replicas: []*replica{startReplica(t), startReplica(t)}, address: harness.FreeAddress(t), trust: x509.NewCertPool()}
	home := harness.NewHome(t)
	authority := home.Authority("authority")
	certificate := authority.Issue("site")
	require.True(t, s.trust.AppendCertsFromPEM([]byte(home.Read(strings.TrimPrefix(authority.CertFile, home.Dir)))))
	home.Write("clawmcp.conf", strings.NewReplacer(
		"127.0.0.1:8931", s.replicas[0].address, "127.0.0.1:8932", s.replicas[1].address, "listen 443", "listen "+s.address,
		"/etc/clawmcp/cert.pem", certificate.CertFile, "/etc/clawmcp/key.pem", certificate.KeyFile,
	).Replace(fromManual(t, "(?s)```nginx\n(.*?)```")))

	path, _ := exec.LookPath("nginx") // Debian's is on root's PATH alone
	nginx := home.Program(cmp.Or(path, "/usr/sbin/nginx"), "-p", home.Dir, "-c", home.Write("nginx.conf", nginxFrame), "-e", "stderr")
	nginx.Stderr = t.Output()
	harness.Listen(t, nginx, s.address)
	return s
}

// named sends the site's public name, while it connects to loopback.
type named struct{ http.RoundTripper }

func (n named) RoundTrip(r *http.Request) (*http.Response, error) {
	r.Host = host
	return n.RoundTripper.RoundTrip(r)
}

// connect makes a client that accepts every question.
func (s *site) connect(version string) *harness.Client {
	return (&harness.Client{
		Version: version, Token: token, Transport: named{&http.Transport{TLSClientConfig: &tls.Config{RootCAs: s.trust}}},
		Capabilities: `{"elicitation":{}}`, Answer: func(q harness.Message) string { return `{"action":"accept","saw":` + string(q.Params) + `}` },
	}).HTTP(s.t, "https://"+s.address+"/mcp")
}

// calls says how many calls with this text each replica's servers have been sent.
func (s *site) calls(text string) (counts []int) {
	for _, r := range s.replicas {
		counts = append(counts, strings.Count(r.home.Read("seen"), `"arguments":{"text":"`+text+`"`))
	}
	return counts
}

func (r *replica) kill(t *testing.T) {
	require.NoError(t, r.Process.Process.Kill())
	r.Exit()
}
