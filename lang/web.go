package lang

// Web is the settings of a connection to a REST service.
type Web struct {
	APIKey          Secret   `hcl:"api_key" doc:"For [REST](rest.md), as the rest are: a secret that is sent as a bearer token, unless one of the next two says where it goes."`
	APIKeyHeader    Text     `hcl:"api_key_header" doc:"The header that has the key, such as X-API-Key."`
	APIKeyParameter Text     `hcl:"api_key_parameter" doc:"The parameter of the query that has it."`
	TokenURL        Text     `hcl:"token_url" doc:"Where to get OAuth2 tokens, with user and password as the client's ID and secret."`
	Scopes          Texts    `hcl:"scopes" doc:"Those of the tokens."`
	RateLimit       Text     `hcl:"rate_limit" doc:"The most requests that one job starts, evenly spaced, as in \"10/s\" or \"900/15m\"."`
	Timeout         Duration `hcl:"timeout" doc:"How long one try at a request may take; \"2m\" by default."`
	Retries         Count    `hcl:"retries" doc:"How often a request is tried again after a fault that may pass; 5 by default."`
	CAFile          Text     `hcl:"ca_file" doc:"Certificates to trust in place of the system's."`
}
