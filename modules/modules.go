// Package modules holds the standard library, which a project brings in with source = "std".
package modules

import "embed"

// Std is the library's files.
//
//go:embed *.hcl
var Std embed.FS

// Starter is what partita init writes.
//
//go:embed all:starter
var Starter embed.FS
