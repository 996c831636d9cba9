package httplink

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/clawmcp/clawmcp/sdk"
	"github.com/clawmcp/clawmcp/sdk/frame"
)

// AsFailure gives any error as a Failure. One of unknown origin may have come after delivery.
func AsFailure(err error) *sdk.Failure {
	if failure, ok := errors.AsType[*sdk.Failure](err); ok {
		return failure
	}
	return &sdk.Failure{Reason: sdk.Broken, Detail: err.Error()}
}

func tooLarge(ends []byte) *sdk.Failure {
	large := frame.TooLarge(ends[:len(ends)/2], ends[len(ends)/2:], sdk.MaxFrame)
	return &sdk.Failure{ID: large.ID, Reason: sdk.TooLarge, Detail: large.Error()}
}

// noticeCertificateRequests sets l.asked. TLS 1.3 refuses a client certificate
// after the handshake, so the error is often no more than a broken pipe.
func (l *Link) noticeCertificateRequests(config *tls.Config) {
	offer := config.GetClientCertificate
	config.GetClientCertificate = func(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
		l.asked.Store(true)
		if offer == nil {
			return new(tls.Certificate), nil
		}
		return offer(request)
	}
}

// networkFailure says why there was no response, and whether the request can have arrived.
func (l *Link) networkFailure(err error) *sdk.Failure {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // the URL may hold a secret
	}
	unreachable := func(format string, args ...any) *sdk.Failure {
		return &sdk.Failure{Reason: sdk.Unreachable, Detail: fmt.Sprintf(format, args...)}
	}
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return unreachable("its TLS certificate is not trusted (%v); name its CA in NODE_EXTRA_CA_CERTS, or set sslVerify to false to accept any", bad.Err)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		return unreachable("it does not speak TLS on that port; its url may need http:// in place of https://")
	}
	op, _ := errors.AsType[*net.OpError](err)
	switch {
	case op != nil && op.Op == "dial":
		return unreachable("cannot connect: %v", op)
	case op != nil && op.Op == "proxyconnect":
		return unreachable("cannot reach the proxy in HTTPS_PROXY or HTTP_PROXY: %v", op.Err)
	case l.asked.Load() && !l.answered.Load():
		return &sdk.Failure{Reason: sdk.Broken, Detail: fmt.Sprintf("it asked for a TLS client certificate and then hung up (%v); check clientCert and clientKey", err)}
	case errors.Is(err, io.EOF):
		return &sdk.Failure{Reason: sdk.Broken, Detail: "it closed the connection without answering"}
	}
	return AsFailure(err)
}

// Refusal describes a response that is not what MCP calls for. inSession says that the request named a session.
func (l *Link) Refusal(resp *http.Response, inSession bool) *sdk.Failure {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	status := resp.StatusCode
	failure := &sdk.Failure{
		Reason: sdk.Rejected, Status: status, Body: body, Detail: describe(resp, body),
		Challenge: strings.Join(resp.Header.Values("WWW-Authenticate"), ", "),
	}
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden && failure.Challenge != "":
		failure.Reason = sdk.Unauthorized
		if at := resp.Request.URL; !sdk.SameOrigin(at, l.URL) {
			failure.Detail += fmt.Sprintf("; credentials do not follow its redirect to %s://%s, so use that in its url", at.Scheme, at.Host)
		}
	case inSession && (status == http.StatusNotFound || status == http.StatusBadRequest && forgotSession(body)):
		failure.Reason = sdk.SessionExpired
	}
	return failure
}

// forgotSession knows the words of servers that answer an unknown session with 400, where MCP asks for 404.
func forgotSession(body []byte) bool {
	body = bytes.ToLower(body)
	return slices.ContainsFunc([]string{"no valid session", "invalid session id", "session not found", "server not initialized"},
		func(words string) bool { return bytes.Contains(body, []byte(words)) })
}

func describe(resp *http.Response, body []byte) string {
	detail := cmp.Or(http.StatusText(resp.StatusCode), "unknown status")
	if Succeeded(resp) {
		detail = fmt.Sprintf("it answered with %s, which is not MCP; check its url", cmp.Or(MediaType(resp), "no content type"))
	}
	if moved, err := resp.Location(); err == nil {
		moved.User, moved.RawQuery, moved.Fragment = nil, "", ""
		return fmt.Sprintf("%s; it points to %s, which may be the url to use", detail, moved)
	}
	if wait := resp.Header.Get("Retry-After"); wait != "" {
		detail += " (Retry-After: " + wait + ")"
	}
	if said := Gist(body); said != "" && !strings.EqualFold(said, detail) {
		detail += ": " + said
	}
	return detail
}

// Gist is the part of an error's body that is worth a person's while.
func Gist(body []byte) string {
	const longest = 300
	object := frame.ObjectOf(body)
	said := cmp.Or(object.Object("error").String("message"), object.String("error_description"), object.String("message"), object.String("error"), string(body))
	if said = strings.Join(strings.Fields(said), " "); strings.HasPrefix(said, "<") {
		return ""
	}
	if len(said) > longest {
		// Cut between words: the host could not recognise half of a secret.
		return said[:max(0, strings.LastIndexByte(said[:longest], ' '))] + "…"
	}
	return said
}
