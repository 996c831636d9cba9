package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// A refusal is a provider's no, in its own words, or our own finding that asking is useless.
type refusal struct {
	status int    // of the provider's answer; 0 if it was not asked
	code   string // RFC 6749's error
	text   string
}

func (r *refusal) Error() string { return r.text }

// final reports whether the same request would be refused again.
func (r *refusal) final() bool {
	return r.status == 0 || r.status < 500 && (r.code == "invalid_grant" || r.aboutClient())
}

func (r *refusal) aboutClient() bool {
	return r.code == "invalid_client" || r.code == "unauthorized_client"
}

// grant trades a code or a refresh token for tokens.
func (f *flow) grant(ctx context.Context, as identity, form url.Values) (*tokens, error) {
	metadata, err := f.tokenEndpoint(ctx, as.Discovery)
	if err != nil {
		return nil, err
	}
	form.Set("resource", f.resource(as.Discovery))
	// This package sends any grant with any parameter; oauth2.Config cannot put resource on a refresh.
	exchange := clientcredentials.Config{ClientID: as.Client.ID, ClientSecret: as.Client.Secret, TokenURL: metadata.TokenURL, EndpointParams: form}
	if settings := f.server.OAuth; settings.ClientID == as.Client.ID && unsetIn(f.server, settings.ClientSecret) == "" {
		exchange.ClientSecret = cmp.Or(settings.ClientSecret, as.Client.Secret) // it may have been rotated
	}
	// The style is never left to the library, which would find it out by sending a single-use token twice.
	exchange.AuthStyle = oauth2.AuthStyleInParams
	switch authMethod(as.Client.AuthMethod, exchange.ClientSecret != "", metadata.AuthMethods) {
	case secretBasic:
		exchange.AuthStyle = oauth2.AuthStyleInHeader
	case noSecret:
		exchange.ClientSecret = ""
	}
	token, err := exchange.Token(context.WithValue(ctx, oauth2.HTTPClient, f.http))
	if err != nil {
		return nil, f.grantError(metadata.TokenURL, err)
	}
	granted := &tokens{Access: token.AccessToken, Type: token.Type(), Refresh: token.RefreshToken}
	granted.ID, _ = token.Extra("id_token").(string)
	granted.Scope, _ = token.Extra("scope").(string)
	if !token.Expiry.IsZero() {
		granted.ExpiresIn = time.Until(token.Expiry).Round(time.Second).Seconds()
	}
	f.store.redactor.Add(granted.Access, granted.Refresh, granted.ID)
	return granted, nil
}

// tokenEndpoint returns the provider's metadata. OpenClaw also logs in to providers that
// publish none, at the endpoints that MCP 2025-03-26 assumes.
func (f *flow) tokenEndpoint(ctx context.Context, found *discovery) (*providerMetadata, error) {
	if found.Provider != nil {
		return found.Provider, nil
	}
	metadata, err := f.providerMetadata(ctx, found.Issuer)
	if issuer, _ := url.Parse(found.Issuer); errors.Is(err, errNoDocument) {
		return &providerMetadata{TokenURL: origin(issuer) + "/token"}, nil
	}
	return metadata, err
}

// resource is the RFC 8707 name of the server: its own word for itself, else its URL without the query, which may hold a secret.
func (f *flow) resource(found *discovery) string {
	if found.Resource != nil {
		return found.Resource.Resource
	}
	return origin(f.url) + f.url.EscapedPath()
}

func (f *flow) grantError(endpoint string, err error) error {
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return errors.New(f.store.quote("no token from "+endpoint, withoutURL(err).Error()))
	}
	reason := f.store.quote(answer.ErrorCode, answer.ErrorDescription, answer.ErrorURI)
	text := fmt.Sprintf("the provider refused (%s)", reason)
	if reason == "" {
		text = f.store.quote("the provider answered HTTP "+answer.Response.Status, string(answer.Body))
	}
	return &refusal{status: answer.Response.StatusCode, code: answer.ErrorCode, text: text}
}

// The ways in which a client proves itself at the token endpoint.
const (
	noSecret    = "none"
	secretBasic = "client_secret_basic"
	secretPost  = "client_secret_post"
)

// authMethod picks the registered method if the provider has it, else its best for a client with a secret.
func authMethod(registered string, hasSecret bool, supported []string) string {
	if !hasSecret {
		return noSecret
	}
	for _, method := range []string{registered, secretBasic, secretPost, noSecret} {
		known := method == secretBasic || method == secretPost || method == noSecret
		if known && (len(supported) == 0 || slices.Contains(supported, method)) {
			return method
		}
	}
	return secretPost
}
