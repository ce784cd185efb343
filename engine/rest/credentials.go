package rest

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/partita-etl/partita/engine/secret"
)

// signer is the one place where a request gets the connection's credentials. It lets no request go to another host, port or scheme.
type signer struct {
	Endpoint
	vault  *secret.Vault
	plain  *http.Client
	origin string

	basic, key string
	grant      *clientcredentials.Config // if tokens are asked for

	mu    sync.Mutex
	token *oauth2.Token
}

func newSigner(e Endpoint, vault *secret.Vault) (*signer, error) {
	base, err := ParseURL(e.URL)
	if err != nil {
		return nil, err
	}
	s := &signer{Endpoint: e, vault: vault, origin: originOf(base)}
	if s.plain, err = NewHTTPClient(vault.Root, e.CAFile); err != nil {
		return nil, err
	} else if s.key, err = vault.Read(e.Key); err != nil {
		return nil, err
	}
	password, err := vault.Read(e.Password)
	if s.plain.Timeout = e.Timeout; e.TokenURL != "" {
		s.grant = &clientcredentials.Config{ClientID: e.User, ClientSecret: password, TokenURL: e.TokenURL, Scopes: e.Scopes}
	} else if e.User != "" || e.Password != "" {
		s.basic = base64.StdEncoding.EncodeToString([]byte(e.User + ":" + password))
	}
	for _, form := range []string{s.basic, Escape(s.key), url.QueryEscape(password)} { // a server may quote them
		vault.Hide(form)
	}
	return s, err
}

// RoundTrip implements http.RoundTripper.
func (s *signer) RoundTrip(r *http.Request) (*http.Response, error) {
	if origin := originOf(r.URL); origin != s.origin {
		return nil, fmt.Errorf("it leads on to %s, but %s is for %s alone", origin, s.Name, s.origin)
	}
	signed := r.Clone(r.Context())
	switch {
	case s.KeyParameter != "":
		signed.URL.RawQuery = withParameter(signed.URL.RawQuery, s.KeyParameter, s.key)
	case s.KeyHeader != "":
		signed.Header.Set(s.KeyHeader, s.key)
	case s.Key != "":
		signed.Header.Set("Authorization", "Bearer "+s.key)
	}
	if s.basic != "" {
		signed.Header.Set("Authorization", "Basic "+s.basic)
	} else if s.grant != nil {
		token, err := s.currentToken(r.Context())
		if err != nil {
			return nil, err
		}
		token.SetAuthHeader(signed)
	}
	response, err := s.plain.Transport.RoundTrip(signed)
	if err == nil {
		if response.Request = r; response.StatusCode == http.StatusUnauthorized {
			s.forget(signed.Header.Get("Authorization"))
		}
	}
	return response, err
}

// withParameter sets one in a query, and leaves the others as they are spelt.
func withParameter(query, name, value string) string {
	others := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool { return pair == "" || strings.HasPrefix(pair, Escape(name)+"=") })
	return strings.Join(append(others, Escape(name)+"="+Escape(value)), "&")
}

func (s *signer) currentToken(ctx context.Context) (*oauth2.Token, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.token.Valid() {
		return s.token, nil
	}
	ctx, stop := untraced(ctx)
	defer stop()
	token, err := s.grant.Token(context.WithValue(ctx, oauth2.HTTPClient, s.plain))
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return nil, refusal("the token's server", refused.Response, s.vault.Redact(string(refused.Body)))
	} else if err != nil {
		return nil, fmt.Errorf("cannot get a token: %w", err)
	}
	s.vault.Hide(token.AccessToken)
	s.token = token
	return token, nil
}

// untraced returns a context that ends with another, and has none of its values. Asking for a token sends no row.
func untraced(ctx context.Context) (context.Context, context.CancelFunc) {
	own, cancel := context.WithCancel(context.Background())
	release := context.AfterFunc(ctx, cancel)
	return own, func() {
		release()
		cancel()
	}
}

// forget drops the token if it is the one that was refused, and not a newer.
func (s *signer) forget(authorization string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.token != nil && strings.HasSuffix(authorization, " "+s.token.AccessToken) {
		s.token = nil
	}
}
