package database

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/odbc"
	"github.com/partita-etl/partita/schema"
)

// No server of Db2, Teradata, Netezza or Snowflake has seen these. What is expected follows their manuals.

func wantText(t *testing.T, want, got string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestConnectionStrings(t *testing.T) {
	const db2, teradata = "DRIVER=IBM DB2 ODBC DRIVER;PROTOCOL=TCPIP;HOSTNAME=", ";UID=u;PWD={p;}}};SessionMode=ANSI;CharacterSet=UTF8;DateTimeFormat=AAA;UseRegionalSettings=No"
	for url, want := range map[string]string{
		"odbc:the%20source?Timeout=5":            "DSN=the source;PWD={p;}}};Timeout=5",
		"db2:SALES":                              "DSN=SALES;PWD={p;}}};PATCH2=15",
		"db2://u@h/D":                            db2 + "h;DATABASE=D;Security=SSL;SSLClientHostnameValidation=Basic;PORT=50001;UID=u;PWD={p;}}};PATCH2=15",
		"db2://u@h:446/D?tls=none":               db2 + "h;DATABASE=D;PORT=446;UID=u;PWD={p;}}};PATCH2=15",
		"db2://u@localhost/D":                    db2 + "localhost;DATABASE=D;PORT=50000;UID=u;PWD={p;}}};PATCH2=15",
		"teradata://u@h/d?driver=T&ca_file=c":    "DRIVER=T;DBCName=h;Database=d;SSLMode=Verify-Full;SSLCA=c" + teradata,
		"teradata://u@h:9/d?driver=T&tls=none":   "DRIVER=T;DBCName=h;Database=d;TdmstPortNumber=9" + teradata,
		"teradata:T?sessionmode=Teradata":        "the option SessionMode must be ANSI",
		"netezza://u@h/D?ca_file=c":              "DRIVER=NetezzaSQL;Servername=h;Port=5480;Database=D;SecurityLevel=onlySecured;CaCertFile=c;UID=u;PWD={p;}}};StripCRLF=false",
		"netezza://u@h/D":                        "the driver checks a server's certificate only against a file; add ca_file=PATH to the URL, or tls=none",
		"snowflake://u@h/D/S?warehouse=W%3Bx%3D": "DRIVER=SnowflakeDSIIDriver;Server=h;Database=D;Schema=S;UID=u;PWD={p;}}};warehouse={W;x=}",
	} {
		a, err := parseODBC(url)
		if err != nil {
			t.Fatal(url, err)
		}
		p := a.product
		if p == nil {
			p = unknownProduct
		}
		got, err := a.connectionString(p, Endpoint{}, "p;}")
		if err != nil {
			got = err.Error()
		}
		wantText(t, want, got)
	}
}

// Whatever a URL and a password hold, each setting stays one.
func FuzzODBCURL(f *testing.F) {
	f.Add("odbc:a?b=c%3Bd&e=%7D", "};x=y")
	f.Add("db2://u%3B@h/d%7B", "{")
	f.Fuzz(func(t *testing.T, url, password string) {
		a, err := parseODBC(url)
		if err != nil {
			return
		}
		text, err := a.connectionString(db2Product, Endpoint{}, password)
		for rest := text; err == nil && rest != ""; {
			keyword, value, _ := strings.Cut(rest, "=")
			if !keywordForm().MatchString(keyword) {
				t.Fatalf("%q has the keyword %q", text, keyword)
			}
			if strings.HasPrefix(value, "{") {
				_, value, _ = strings.Cut(strings.ReplaceAll(value, "}}", ".."), "}")
			}
			_, rest, _ = strings.Cut(value, ";")
		}
	})
}

func spelledFor(p *product, all ...Statement) string {
	var texts []string
	for _, s := range all {
		text, _, _, err := (&odbcConn{product: p}).render(s)
		if err != nil {
			return err.Error()
		}
		texts = append(texts, strings.ReplaceAll(text, `"`, ""))
	}
	return strings.Join(texts, "\n")
}

func TestNewColumns(t *testing.T) {
	const unicode = " CHARACTER SET UNICODE"
	of := schema.Of
	for _, c := range []struct {
		schema.Type
		want [4]string
	}{
		{of(schema.Bool), [...]string{"SMALLINT", "BYTEINT", "BOOLEAN", "BOOLEAN"}},
		{of(schema.Uint8), [...]string{"SMALLINT", "SMALLINT", "SMALLINT", "NUMBER(19, 0)"}},
		{of(schema.Uint32), [...]string{"BIGINT", "BIGINT", "BIGINT", "NUMBER(19, 0)"}},
		{of(schema.Uint64), [...]string{"DECIMAL(20, 0)", "DECIMAL(20, 0)", "NUMERIC(20, 0)", "NUMBER(20, 0)"}},
		{of(schema.Float32), [...]string{"REAL", "FLOAT", "REAL", "FLOAT"}},
		{schema.DecimalOf(31, 2), [...]string{"DECIMAL(31, 2)", "DECIMAL(31, 2)", "NUMERIC(31, 2)", "NUMBER(31, 2)"}},
		{schema.DecimalOf(32, 2), [...]string{"VARCHAR(48 CODEUNITS32)", "DECIMAL(32, 2)", "NUMERIC(32, 2)", "NUMBER(32, 2)"}},
		{schema.Type{Kind: schema.Char, Length: 64}, [...]string{"VARCHAR(64 CODEUNITS32)", "CHAR(64)" + unicode, "NCHAR(64)", "VARCHAR(64)"}},
		{of(schema.String), [...]string{"VARCHAR(4000)", "VARCHAR(4000)" + unicode, "NVARCHAR(1000)", "VARCHAR"}},
		{of(schema.Binary), [...]string{"VARCHAR(4000) FOR BIT DATA", "VARBYTE(4000)", "VARBINARY(4000)", "BINARY"}},
		{of(schema.Timestamp), [...]string{"TIMESTAMP", "TIMESTAMP(6)", "TIMESTAMP", "TIMESTAMP_NTZ(6)"}},
		{of(schema.TimestampTZ), [...]string{"VARCHAR(48 CODEUNITS32)", "TIMESTAMP(6) WITH TIME ZONE", "NVARCHAR(48)", "TIMESTAMP_TZ(6)"}},
	} {
		for i, p := range []*product{db2Product, teradataProduct, netezzaProduct, snowflakeProduct} {
			wantText(t, c.want[i], p.typeName(c.Type, false))
		}
	}
	fields := []schema.Field{{Name: "id", Type: of(schema.String)}}
	wantText(t, "CREATE TABLE T (ID VARCHAR(255) NOT NULL, PRIMARY KEY (ID))", spelledFor(db2Product, tableOf(db2Product, db2Dialect.Fold, Name{"T"}, fields, []int{0})))
	wantText(t, "CREATE MULTISET TABLE t (id VARCHAR(4000)"+unicode+" NOT NULL)", spelledFor(teradataProduct, tableOf(teradataProduct, nil, Name{"t"}, fields, nil)))
	long := strings.Repeat("é", 65)
	wantText(t, "the name "+long+" is over 128 bytes, the most that Db2 keeps", spelledFor(db2Product, SQL("?", Name{long})))
	wantText(t, long, spelledFor(teradataProduct, SQL("?", Name{long})))
}

func TestUpserts(t *testing.T) {
	key, other := Column{Name: "K", Type: schema.Of(schema.Int32)}, Column{Name: "V", Type: schema.DecimalOf(9, 2)}
	const (
		merge  = "MERGE INTO T t USING (SELECT s.K, s.V FROM S s WHERE w) s ON (t.K = s.K) WHEN MATCHED THEN UPDATE SET V = s.V WHEN NOT MATCHED THEN INSERT (K, V) VALUES (s.K, s.V)"
		insert = "INSERT INTO T (K, V) SELECT s.K, s.V FROM S s LEFT JOIN T t ON t.K = s.K WHERE t.K IS NULL AND w"
		noRows = "SELECT CAST(0 AS BIGINT) AS partita_row, K, V FROM T"
	)
	for p, want := range map[*product][]string{
		db2Product: {
			"DECLARE GLOBAL TEMPORARY TABLE S AS (" + noRows + ") WITH NO DATA ON COMMIT DELETE ROWS LOGGED WITH REPLACE",
			"CREATE INDEX SESSION.PARTITA_ROWS ON S (partita_row)", merge, "DROP TABLE S",
		},
		teradataProduct: {
			"CREATE MULTISET GLOBAL TEMPORARY TABLE S (partita_row BIGINT NOT NULL, K INTEGER, V DECIMAL(9, 2)) PRIMARY INDEX (K)",
			"DELETE FROM S", "UPDATE t FROM T t, S s SET V = s.V WHERE t.K = s.K AND w", insert, "DELETE FROM S",
		},
		netezzaProduct: {
			"CREATE TEMPORARY TABLE S AS " + noRows + " WHERE 1 = 0 DISTRIBUTE ON RANDOM",
			"UPDATE T AS t SET V = s.V FROM S s WHERE t.K = s.K AND w", insert + " ORDER BY s.partita_row", "DROP TABLE S",
		},
		snowflakeProduct: {"CREATE TRANSIENT TABLE IF NOT EXISTS S AS " + noRows + " WHERE 1 = 0", "DELETE FROM S", merge, "DELETE FROM S"},
	} {
		m := merging{mode: Upsert, table: Name{"T"}, columns: []Column{key, other}, keys: []Column{key}, others: []Column{other}}
		s := p.staging(m.table, m.columns, m.keys)
		m.staged = s.name
		all := append(append(append(append([]Statement{s.beside}, s.make...), s.index...), p.apply(m, SQL("w"))...), s.drop...)
		wantText(t, strings.Join(want, "\n"), strings.TrimSpace(strings.ReplaceAll(spelledFor(p, all...), s.name.String(), "S")))
		if p.traits().ddlCommits != (s.beside != nil) {
			t.Errorf("%s makes its staging table on the wrong side of the transaction", p.name)
		}
	}
	wantText(t, "SAVEPOINT partita ON ROLLBACK RETAIN CURSORS", db2Product.traits().save)
	wantText(t, "(A = ? AND B = ?) OR (A = ? AND B = ?)", spelledFor(db2Product, db2Product.among([]Name{{"A"}, {"B"}}, [][]Arg{{Int(1), Int(2)}, {Int(3), Int(4)}})))
	wantText(t, "q WHERE DBPARTITIONNUM(K) IN (0, 1)\nq WHERE DBPARTITIONNUM(K) IN (7)", spelledFor(db2Product, partitionQueries(SQL("q"), Name{"K"}, []int{0, 1, 7}, 2)...))
}

func TestErrorsAreToldApart(t *testing.T) {
	for _, c := range []struct {
		*product
		odbc.Diagnostic
		want string
	}{
		{db2Product, odbc.Diagnostic{State: "23505", Native: -803}, "refusal"},
		{db2Product, odbc.Diagnostic{State: "75001", Native: -438}, "refusal"},
		{db2Product, odbc.Diagnostic{State: "40001", Native: -911}, "passing"},
		{db2Product, odbc.Diagnostic{State: "57033", Native: -913}, "passing"},
		{db2Product, odbc.Diagnostic{State: "57011", Native: -964}, "failure"}, // the log is full
		{db2Product, odbc.Diagnostic{State: "42704", Native: -204}, "missing"},
		{teradataProduct, odbc.Diagnostic{State: "HY000", Native: -2801}, "refusal"},
		{teradataProduct, odbc.Diagnostic{State: "HY000", Native: -2631}, "passing"},
		{teradataProduct, odbc.Diagnostic{State: "42S02", Native: -3807}, "missing"},
		{netezzaProduct, odbc.Diagnostic{State: "HY000", Message: "ERROR: DB.ADMIN.T : Could not serialize - transaction aborted"}, "passing"},
		{snowflakeProduct, odbc.Diagnostic{State: "57014", Native: 625}, "passing"},
		{snowflakeProduct, odbc.Diagnostic{State: "02000", Native: 2003}, "missing"},
		{snowflakeProduct, odbc.Diagnostic{State: "28000", Native: 390100}, "failure"},
	} {
		cause, got := &odbc.Error{Diagnostics: []odbc.Diagnostic{c.Diagnostic}}, "failure"
		if _, passes := errors.AsType[*fault.Passing](c.classify(cause)); passes {
			got = "passing"
		} else if refusalIn(c.classify(cause)) != nil {
			got = "refusal"
		} else if c.isMissingTable(cause) {
			got = "missing"
		}
		wantText(t, c.name+c.State+c.want, c.name+c.State+got)
	}
}

func TestWhatTheirColumnsKeep(t *testing.T) {
	if c := db2Product.column(odbc.Column{Type: odbc.Time, Size: 8}); c.zeros != microDigits {
		t.Error("a Db2 TIME has no fraction")
	}
	short := db2Product.column(odbc.Column{Type: odbc.DecFloat, Size: 16}).vets[0]
	if short(schema.Decimal, []byte("-0.0012345678901234560")) != nil || short(schema.Decimal, []byte("123456789012345.67")) == nil {
		t.Error("a DECFLOAT(16) keeps 16 significant digits")
	}
	for p, name := range map[*product]string{teradataProduct: "TIMESTAMP WITH TIME ZONE", snowflakeProduct: "TIMESTAMP_LTZ"} {
		c := p.column(odbc.Column{Type: odbc.Timestamp, TypeName: name, Digits: 6})
		if c.take(schema.Of(schema.TimestampTZ)); !c.keepsAll() || !c.required || p.parameter(c).Type != odbc.Varchar {
			t.Errorf("%s: %+v", name, c)
		}
	}
}

func TestAWholeNumberIsNeverKeptAsText(t *testing.T) {
	names := typeNamesOf([]odbc.TypeInfo{{Name: "bigint identity", Type: odbc.Bigint}, {Name: "tinyint", Type: odbc.Tinyint, Unsigned: true}, {Name: "varchar", Type: odbc.Varchar, Size: 99}})
	wantText(t, "DECIMAL(19, 0)", names.of(schema.Of(schema.Int8), false))
	wantText(t, "varchar(99)", names.of(schema.Of(schema.String), false))
}
