package rest

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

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
