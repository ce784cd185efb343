package broker

import (
	"slices"
	"testing"
)

var form = Form{Schemes: []string{"kafka"}, Hosts: true, Options: map[string][]string{"tls": TLSChoices}}

func TestPlainTextGoesOnlyToThisMachineOrWhereTheURLSays(t *testing.T) {
	for url, want := range map[string][]bool{
		"kafka://localhost":                {false, false, true},
		"kafka://etl@a:1,[::1]:2":          {false, false, true},
		"kafka://a?tls=none":               {false, false, false},
		"kafka://a?tls=verify":             {true, true, true},
		"kafka://a?ca_file=authority.pem":  {true, true, true},
		"kafka://a?cert_file=c&key_file=k": {true, true, true},
	} {
		a, err := form.Parse(url)
		if got := []bool{a.UsesTLS("localhost"), a.UsesTLS("::1"), a.UsesTLS("broker.example.com")}; err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v: %v", url, got, want, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("kafka://etl@a:1,[::1]:2/?tls=none")
	f.Fuzz(func(t *testing.T, url string) {
		if a, err := form.Parse(url); err == nil && (len(a.Hosts) == 0 || slices.Contains(a.Hosts, "") || a.Path != "") {
			t.Fatalf("%q gives %+v", url, a)
		}
	})
}
