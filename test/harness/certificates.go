package harness

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"

	"github.com/stretchr/testify/require"
)

// A Certificate is a pair of PEM files under a home.
type Certificate struct {
	CertFile, KeyFile string

	home *Home
	cert *x509.Certificate
	key  *ecdsa.PrivateKey
}

// Authority makes a certificate authority.
func (h *Home) Authority(name string) *Certificate {
	return (&Certificate{home: h}).Issue(name, func(c *x509.Certificate) {
		c.IsCA, c.BasicConstraintsValid, c.KeyUsage = true, true, x509.KeyUsageCertSign
	})
}

// Issue makes a certificate that suits a client, or a server on 127.0.0.1, unless changes say otherwise.
func (ca *Certificate) Issue(name string, changes ...func(*x509.Certificate)) *Certificate {
	h := ca.home
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(h.t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-2 * time.Hour), NotAfter: time.Now().Add(2 * time.Hour), KeyUsage: x509.KeyUsageDigitalSignature,
	}
	for _, change := range changes {
		change(template)
	}
	parent, signer := ca.cert, ca.key
	if parent == nil {
		parent, signer = template, key
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, parent, &key.PublicKey, signer)
	require.NoError(h.t, err)
	cert, err := x509.ParseCertificate(certDER)
	require.NoError(h.t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(h.t, err)
	return &Certificate{
		CertFile: h.Write(name+".crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}))),
		KeyFile:  h.Write(name+".key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))),
		home:     h, cert: cert, key: key,
	}
}
