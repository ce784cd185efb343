package duckdb

func lowered(text string) string { return "lower(" + text + ")" }
