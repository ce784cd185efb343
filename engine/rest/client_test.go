package rest

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/secret"
)

type transport func(*http.Request) *http.Response

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r), nil }

// The clock is synctest's, so nothing waits.
func TestRequestsKeepToTheLimitAndToRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		interval, err := ParseRate("30/m")
		if err != nil {
			t.Fatal(err)
		}
		client, err := Open(Endpoint{URL: "http://127.0.0.1", Interval: interval, Retries: 2}, &secret.Vault{})
		if err != nil {
			t.Fatal(err)
		}
		var mu sync.Mutex
		var seconds []float64
		start := time.Now()
		client.signer.plain.Transport = transport(func(*http.Request) *http.Response {
			mu.Lock()
			defer mu.Unlock()
			seconds = append(seconds, time.Since(start).Seconds())
			response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(""))}
			if wait, slow := map[int]string{2: "60", 4: start.Add(100 * time.Second).UTC().Format(http.TimeFormat)}[len(seconds)]; slow {
				response.StatusCode, response.Header["Retry-After"] = http.StatusTooManyRequests, []string{wait}
			}
			return response
		})
		var requests sync.WaitGroup
		for range 4 {
			requests.Go(func() {
				if a := client.do(t.Context(), &Request{Method: http.MethodGet, URL: "http://127.0.0.1"}); a.err != nil {
					t.Error(a.err)
				}
			})
		}
		requests.Wait()
		if want := []float64{0, 2, 62, 64, 100, 102}; !slices.Equal(want, seconds) {
			t.Errorf("the requests were at %v, want %v", seconds, want)
		}
	})
}

func TestAnAnswerThatStallsMayBeTriedAgain(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/body" {
			_ = http.NewResponseController(w).Flush()
		}
		<-r.Context().Done()
	}))
	defer server.Close()
	client, err := Open(Endpoint{URL: server.URL, Timeout: 20 * time.Millisecond}, &secret.Vault{})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	for _, path := range []string{"/head", "/body"} {
		a := client.do(t.Context(), &Request{Method: http.MethodGet, URL: server.URL + path, Limit: shownBytes})
		if _, passing := errors.AsType[*fault.Passing](a.err); !passing || !errors.Is(a.err, errSlow) {
			t.Errorf("%s: %v", path, a.err)
		}
	}
}
