package nodes

import (
	"fmt"
	"strings"
	"testing"
)

const sample = "\ufeff/* two\r\nnodes */{ NODE\"a\"{fastname \"h\" pools \"\" \"sort\"\r\n" +
	`resource disk "C:\data" {pools ""} resource scratchdisk "/s/*" {} resource DB2 "0" {} }
	node "b" { fastname "h" resource scratchdisk "/t" resource scratchdisk "/buffer" {pools "buffer"} }
	node "c" { fastname "other" pool "db2" } }`

func TestNodesPoolsAndScratchDisks(t *testing.T) {
	c, err := Parse(sample)
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(c.Count(""), c.Count("sort"), c.Count("c"), c.Count("none"), c.ScratchFolders(), c.Nodes[0].Disks[0].Path, len(c.Surprises(0)))
	if want := `2 1 1 0 [/s/* /t]C:\data1`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestMistakesHaveTheirLine(t *testing.T) {
	var many string
	for i := range maxNodes + 1 {
		many += fmt.Sprintf(`node "%d" {}`, i)
	}
	for text, want := range map[string]string{
		"":                                  "line 1: the file ends where { should be",
		"{\n}":                              "line 2: no node is in the default pool",
		"{ node \"a\" {\nspeed \"9\" } }":   `line 2: "speed" stands where fastname`,
		"{ node \"a\n\" {} }":               "line 1: a quote is not closed",
		"{ node \"a\" {} }\n/* ":            "line 2: a comment is never closed",
		"{ node \"a\" {} } {":               "the end of the file should be",
		"{ node \"a\" {}\n node \"a\" {} }": `line 2: there is a node "a" already`,
		`{ node "a" { resource "/d" {} } }`: "a kind of resource",
		`{ node "a" { resource disk /d } }`: "the resource's name in quotes",
		"{" + many + "}":                    "over 1024 nodes",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := Parse(text); err == nil && (c.Count("") < 1 || c.Count("") > maxNodes || len(c.Surprises(0)) > 2) {
			t.Errorf("%d partitions", c.Count(""))
		}
	})
}
