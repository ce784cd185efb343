package stores

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/tests/harness"
	"github.com/partita-etl/partita/tests/hdfsfake"
)

// behind puts a handler before the server. Its next passes a request on.
func behind(t *testing.T, s *harness.Store, handle func(w http.ResponseWriter, r *http.Request, next http.Handler)) *harness.Store {
	return s.Via(func(server string) string {
		next := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: server})
		front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, next) }))
		t.Cleanup(front.Close)
		return front.Listener.Addr().String()
	})
}

func completes(r *http.Request) bool {
	return r.Method == http.MethodPost && r.URL.Query().Has("uploadId")
}

func TestTLSIsVerified(t *testing.T) {
	e := harness.S3(t, "PARTITA_TEST_S3_TLS")
	s := harness.NewStore(t, e)
	s.Write("a", "text")
	sameText(t, "text", s.Read("a"))
	e.URL, _, _ = strings.Cut(e.URL, "&ca_file")
	pings(t, "", e, "certificate signed by unknown authority")
}

func TestCredentials(t *testing.T) {
	e, dir := harness.S3(t, "PARTITA_TEST_S3"), t.TempDir()
	bare := store.Endpoint{URL: strings.Replace(e.URL, "partita@", "", 1)}
	for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_PROFILE"} {
		t.Setenv(name, "")
	}
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", dir+"/credentials")
	t.Setenv("AWS_CONFIG_FILE", dir+"/config")
	pings(t, dir, bare, "it has no access key")
	pings(t, dir, store.Endpoint{URL: bare.URL + "&credentials=none"}, "403 AccessDenied")
	harness.Write(t, dir, "wrong", "wrong")
	pings(t, dir, store.Endpoint{URL: e.URL, Password: "file:wrong"}, "403 SignatureDoesNotMatch")
	harness.Write(t, dir, "credentials", "[default]\naws_access_key_id = partita\naws_secret_access_key = "+os.Getenv("PARTITA_TEST_PASSWORD"))
	pings(t, dir, bare, "")
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", dir+"/absent")
	t.Setenv("AWS_ACCESS_KEY_ID", "partita")
	t.Setenv("AWS_SECRET_ACCESS_KEY", os.Getenv("PARTITA_TEST_PASSWORD"))
	pings(t, dir, bare, "")
}

// What keeps a file from being seen must not pass for its absence.
func TestAFailureIsNoMissingFile(t *testing.T) {
	const gone = `
sequence "wait" {
  step "wait_for_file" "gone" {
    connection = connection.store
    path       = "busy"
    until      = "disappear"
  }
}`
	s := newS3(t)
	for _, c := range [][3]string{{"@partita/", "@absent/", "there is no bucket absent"}, {harness.Password, "file:absent", "cannot read the secret"}} {
		p := newProject(t, s, gone)
		p.Edit(c[0], c[1])
		p.Fails(c[2], "wait")
	}
	p := newProject(t, newHDFS(t), gone)
	p.Edit("busy", hdfsfake.Forbidden)
	p.Fails("permission denied", "wait")
}

func TestARedirectIsNotFollowed(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request went elsewhere") }))
	defer elsewhere.Close()
	s := behind(t, newS3(t), func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, elsewhere.URL+r.URL.RequestURI(), http.StatusTemporaryRedirect)
	})
	pings(t, "", s.Endpoint, "redirects (307), which is not followed")
}

func TestTheAnswerToPublishingIsLost(t *testing.T) {
	var lost atomic.Bool
	s := behind(t, newS3(t), func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if completes(r) && !lost.Swap(true) {
			next.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		next.ServeHTTP(w, r)
	})
	newProject(t, s, copying("load", at("in.csv"), inStore+at("a.csv")+`mode = "append"`), "in.csv", header+"1,a\n").Succeeds("load")
	harness.Equal(t, []any{true, header + "1,a\n"}, []any{lost.Load(), s.Read("a.csv")})
}

// The other writer comes after the last look, so only the request's own condition can stop it.
func TestPublishingIsConditional(t *testing.T) {
	direct := newS3(t)
	s := behind(t, direct, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if completes(r) {
			_ = direct.Put(t.Context(), r.URL.Path[strings.LastIndex(r.URL.Path, "/")+1:], strings.NewReader("theirs"))
		}
		next.ServeHTTP(w, r)
	})
	direct.Write("append", header)
	for _, mode := range []string{"append", "create"} {
		newProject(t, s, copying("load", at("in.csv"), inStore+at(mode)+`mode = "`+mode+`"`), "in.csv", header+"1,a\n").Fails("something else has changed it", "load")
		sameText(t, "theirs", direct.Read(mode))
	}
}

func TestAServerThatMisbehaves(t *testing.T) {
	direct := newS3(t)
	direct.Write("a.csv.gz", "whatever")
	direct.Write("a.csv", header+rows(0, 100))
	reading := func(name string, get func(w http.ResponseWriter, r *http.Request, next http.Handler)) error {
		s := behind(t, direct, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.Header.Get("Range") == "" {
				next.ServeHTTP(w, r)
			} else {
				get(w, r, next)
			}
		})
		_, err := newProject(t, s, copying("read", inStore+at(name), at("out.csv"))).Apply("read")
		return err
	}
	changing := func(change func(*httptest.ResponseRecorder)) func(http.ResponseWriter, *http.Request, http.Handler) {
		return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			answer := httptest.NewRecorder()
			next.ServeHTTP(answer, r)
			change(answer)
			maps.Copy(w.Header(), answer.Header())
			w.WriteHeader(answer.Code)
			_, _ = answer.Body.WriteTo(w)
		}
	}
	for _, name := range []string{"a.csv", "a.csv.gz"} {
		for want, change := range map[string]func(*httptest.ResponseRecorder){
			"cannot read " + name + ": connection.store: unexpected EOF": func(a *httptest.ResponseRecorder) { a.Body.Truncate(a.Body.Len() / 2) },
			name + " changed while": func(a *httptest.ResponseRecorder) { a.Header().Set("ETag", `"other"`) },
			"but sent the range":    func(a *httptest.ResponseRecorder) { a.Header().Set("Content-Range", "bytes 1-2/3") },
		} {
			err := reading(name, changing(change))
			if _, passing := errors.AsType[*fault.Passing](err); err == nil || !strings.Contains(err.Error(), want) || passing != strings.HasSuffix(want, "EOF") {
				t.Errorf("got the error %v (passing: %t), want %q", err, passing, want)
			}
		}
	}
}

func TestAJobThatWaitsForAServerCanBeStopped(t *testing.T) {
	stopped := errors.New("stopped")
	eachStore(t, func(t *testing.T, s *harness.Store) {
		ctx, stop := context.WithCancelCause(t.Context())
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		harness.Must(t, err)
		go func() {
			conn, err := listener.Accept()
			if stop(stopped); err == nil {
				<-t.Context().Done()
				_ = conn.Close()
			}
		}()
		if _, err := s.Via(func(string) string { return listener.Addr().String() }).Match(ctx, "*.csv"); !errors.Is(err, stopped) {
			t.Errorf("got the error %v", err)
		}
		harness.Must(t, listener.Close())
	})
}

func TestParquetIsFetchedByWhatIsRead(t *testing.T) {
	direct := newS3(t)
	var requests, bytes atomic.Int64
	s := behind(t, direct, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		var first, last int64
		if _, err := fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last); err == nil {
			requests.Add(1)
			bytes.Add(last - first + 1)
		}
		next.ServeHTTP(w, r)
	})
	p := newProject(t, s, copying("write", at("in.csv"), inStore+at("a.parquet"))+copying("all", inStore+at("a.parquet"), at("out.csv"))+
		copying("ids", inStore+at("a.parquet")+`select = ["id"]`, at("out.csv")), "in.csv", header+rows(0, 150_000))
	p.ChunkBytes = 60_000 // five row groups
	p.Succeeds("write")
	size := int64(len(direct.Read("a.parquet")))
	p.Succeeds("all")
	if sameText(t, p.Read("in.csv"), p.Read("out.csv")); requests.Load() > 4 {
		t.Errorf("all of it took %d requests", requests.Load())
	}
	bytes.Store(0)
	p.Succeeds("ids")
	if harness.Equal(t, 150_001, strings.Count(p.Read("out.csv"), "\n")); bytes.Load() > size/3 {
		t.Errorf("one column took %d bytes of %d", bytes.Load(), size)
	}
}
