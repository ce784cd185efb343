// Package verdict is what verify finds. It stands apart so that a program can print one without linking DuckDB.
package verdict

// Verdict is how the engine's rows compare with DuckDB's.
type Verdict struct {
	Job         string       `json:"job"`
	Environment string       `json:"environment,omitempty"`
	Partitions  int          `json:"partitions"`
	Seconds     float64      `json:"seconds"`
	Links       []Link       `json:"links"`
	Difference  *Difference  `json:"first_difference,omitempty"`
	Failure     *Failure     `json:"failure,omitempty"`
	Unverified  []Unverified `json:"unverified"`
}

// Link is an output of a stage, or the file of a target.
type Link struct {
	Name       string `json:"name"`
	EngineRows int64  `json:"engine_rows"`
	OracleRows int64  `json:"oracle_rows"`
	Equal      bool   `json:"equal"`
}

// Difference is the first place where the two disagree. Rows are shown as in a delimited file.
type Difference struct {
	Stage   string   `json:"stage"`
	Link    string   `json:"link,omitempty"`
	Cause   string   `json:"cause"`
	Columns []string `json:"columns,omitempty"`
	Engine  []string `json:"engine_sample,omitempty"`
	Oracle  []string `json:"oracle_sample,omitempty"`
	Trial   int      `json:"-"` // which of the engine's runs it was
}

// Failure is why the job fails on these inputs, where the two agree that it does.
type Failure struct {
	Engine string `json:"engine"`
	Oracle string `json:"oracle"`
}

// Unverified is something that DuckDB took from the engine, or that was not compared.
type Unverified struct {
	Stage string `json:"stage"`
	What  string `json:"what"`
}
