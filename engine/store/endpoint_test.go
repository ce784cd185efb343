package store

import (
	"strings"
	"testing"
)

func TestLocate(t *testing.T) {
	for _, c := range [][3]string{
		{"s3://lake/raw/?region=eu-west-1", "a/../b.csv", "s3://lake/raw/b.csv"},
		{"s3://lake", "/raw/b.csv", "s3://lake/raw/b.csv"},
		{"s3://lake/a%20b?endpoint=https://Minio.example.com:9000", "b.csv", "s3://lake@minio.example.com:9000/a b/b.csv"},
		{"sftp://etl@Files.example.com/in", "b.csv", "sftp://files.example.com:22/in/b.csv"},
		{"sftp://etl@files.example.com:22", "/in/b.csv", "sftp://files.example.com:22/in/b.csv"},
		{"sftp://etl@files.example.com", "in/b.csv", "sftp://files.example.com:22/~etl/in/b.csv"},
		{"sftp://etl@files.example.com/~/in", "b.csv", "sftp://files.example.com:22/~etl/in/b.csv"},
		{"sftp://etl@[::1]/in", "b.csv", "sftp://(::1):22/in/b.csv"},
		{"hdfs://cluster", "in/b.csv", "hdfs://cluster:8020/in/b.csv"},
		{"hdfs://${param.host}/in?conf=x", "b.csv", "hdfs://${param.host}/in/b.csv"},
	} {
		e := Endpoint{URL: c[0]}
		if strings.HasPrefix(e.URL, "sftp") {
			e.Password = "env:PASSWORD"
		}
		if got := e.Locate(c[1]); got != c[2] {
			t.Errorf("%s and %s lead to %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

// A name that is accepted must lead to a place within the endpoint's folder.
func FuzzEndpoint(f *testing.F) {
	for _, url := range []string{"s3://key@lake/raw?endpoint=http://localhost:1", "sftp://etl@host/~/in?host_key=SHA256:a+b", "sftp://etl@host/in/", "hdfs://etl@host:1/a/../b"} {
		f.Add(url, "a/../../b")
		f.Add(url, "//a/*.csv")
		f.Add(url, "a/./b")
	}
	f.Fuzz(func(t *testing.T, url, name string) {
		e := Endpoint{URL: url, Password: "env:PASSWORD"}
		a, err := e.parse()
		if e.Locate(name); err != nil || e.CheckName(name) != nil || a.url.Path == "" {
			return
		}
		folder, path := strings.TrimSuffix(a.pathOf(""), "/")+"/", a.pathOf(name)
		if !strings.HasPrefix(path, folder) && (folder != "./" || strings.HasPrefix(path, "/") || strings.HasPrefix(path+"/", "../")) {
			t.Errorf("%q leads from %q to %q", name, folder, path)
		}
	})
}
