module github.com/partita-etl/partita

go 1.26.8

require (
	github.com/bmatcuk/doublestar/v4 v4.10.7
	github.com/dustin/go-humanize v1.1.0
	github.com/zeebo/xxh3 v1.1.0
	golang.org/x/sync v0.25.0
	golang.org/x/sys v0.50.0
	golang.org/x/text v0.44.0
)

require github.com/klauspost/cpuid/v2 v2.3.0 // indirect
