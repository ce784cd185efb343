package migrate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema/lazy"
)

// connections states each once: those of the project, or those of one job that read its parameters.
type connections struct {
	blocks []*block
	known  map[string]string // the name of each, by its body
	names  namer
}

// dialects has the scheme for each word that names a database in a stage's type, in a driver's name or in a JDBC URL.
var dialects = [][2]string{
	{"oracle", "oracle"}, {"db2", "db2"}, {"teradata", "teradata"}, {"netezza", "netezza"}, {"snowflake", "snowflake"}, {"hive", "hive"}, {"postgres", "postgres"},
	{"mysql", "mysql"}, {"mariadb", "mysql"}, {"sqlserver", "sqlserver"}, {"azuresql", "sqlserver"}, {"odbc", "odbc"}, {"jdbc", "jdbc"},
}

func schemeIn(name string) string {
	if i := slices.IndexFunc(dialects, func(d [2]string) bool { return strings.Contains(datastage.Key(name), d[0]) }); i >= 0 {
		return dialects[i][1]
	}
	return ""
}

// dialectOf returns the scheme of a connector's database, or "". The stages that came before the connectors store their settings otherwise.
func dialectOf(stageType string) string {
	if strings.Contains(stageType, "Connector") || stageType == strings.ToLower(stageType) {
		return schemeIn(stageType)
	}
	return ""
}

var (
	hostAndPath = lazy.Regexp(`^(?://)?([^/:;?@()\s]+)(:[^/:;?\s]+)?[/:]([^/:;?\s]+)$`)
	jdbcURL     = lazy.Regexp(`(?i)^jdbc:(?:ibm:|datadirect:)?(\w+):(?:\w+:[^@]*@)?(?://)?([^/:;?\s]+)(:[^/:;?\s]+)?(?:[/:]([^/:;?,=\s]*))?(?:[;?/].*?\b(?:database|databaseName|db|ServiceName)=([^;&,]+))?`)
)

// address returns a connector's URL, with DataStage's references in it, or "" if the settings do not say where the database is.
func address(scheme string, ps datastage.Properties) string {
	host, port, database := ps.Get("host", "hostname"), ps.Get("port"), ps.Get("database", "service_name", "sid")
	source := ps.Get("DataSource", "Server", "dsn", "dsn_name", "ConnectionString")
	if parts := jdbcURL().FindStringSubmatch(ps.Get("URL", "jdbc_url")); parts != nil && schemeIn(parts[1]) != "" {
		scheme, host, port, database = schemeIn(parts[1]), parts[2], strings.TrimPrefix(parts[3], ":"), cmp.Or(parts[5], parts[4])
	} else if parts := hostAndPath().FindStringSubmatch(source); parts != nil && scheme == "oracle" {
		host, port, database = parts[1], strings.TrimPrefix(parts[2], ":"), parts[3]
	}
	switch {
	case scheme == "odbc" && host != "":
		scheme = schemeIn(ps.Get("dsn_type"))
	case scheme == "snowflake" && host == "":
		host = strings.TrimSuffix(ps.Get("AccountName")+"."+ps.Get("Region"), ".")
	case scheme == "teradata" && host == "":
		host = source
	}
	switch {
	case scheme == "" || scheme == "jdbc" || strings.ContainsAny(source, "()="):
		return ""
	case host != "":
		return scheme + "://" + strings.TrimSuffix(host+":"+port, ":") + strings.TrimSuffix("/"+database, "/")
	case cmp.Or(source, database) != "" && slices.Contains([]string{"odbc", "oracle", "db2", "netezza"}, scheme):
		return scheme + ":" + cmp.Or(source, database)
	}
	return ""
}

const aboutServers = "What the export does not say of some connections."

var setInText = lazy.Regexp(`#([^#.]+)\.[^#]+#`)

// connection returns the reference to that of a connector. What the export does not say of it becomes a parameter with no value.
func (s *site) connection(scheme string, ps datastage.Properties) string {
	url, user, password := address(scheme, ps), ps.Get("Username", "user", "username"), ps.Get("Password")
	name := cmp.Or(ps.Get("ConnectionName"), append(setInText().FindStringSubmatch(url+user), "", "")[1], strings.Trim(url[strings.LastIndexAny(url, "/:")+1:], "#"), s.stage.Name)
	return s.connect(identifier(name), url, user, password)
}

func (s *site) connect(name, url, user, password string) string {
	unknown := func(part string) template {
		p := s.project.ownSet("servers", aboutServers).declare(datastage.Parameter{Name: name + "_" + part, Default: fromEnv})
		s.find("the export does not give the %s of its connection in a form that we take, so %s must", part, p.address())
		return template{{value: s.use(p)}}
	}
	var where, who template
	switch scheme, rest, lacksHost := strings.Cut(url, "//"+datastage.Removed); {
	case lacksHost && !strings.Contains(rest, datastage.Removed):
		where = slices.Concat(template{{text: scheme + "//"}}, unknown("host"), s.template(rest).need())
	case url == "" || strings.Contains(url, datastage.Removed):
		where = unknown("url")
	default:
		where = s.template(url).need()
	}
	if strings.Contains(user, datastage.Removed) {
		who = unknown("user")
	} else {
		who = s.template(user)
	}
	b, among := newBlock("connection").set("url", where.String()), &s.project.connections
	if len(who) > 0 {
		b.set("user", who.String())
	}
	if where.readsOwn() || who.readsOwn() {
		among = &s.connections
	}
	secret := s.templateWithSecrets(password)
	if len(secret) == 1 && secret[0].value.parameter != nil {
		b.set("password", s.secretOf(secret[0].value.parameter))
	}
	body := b.String()
	if among.known[body] == "" {
		among.known[body], among.blocks = among.fresh(name, s.project), append(among.blocks, b)
		b.head = newBlock("connection", among.known[body]).head
	}
	name = among.known[body]
	if variable := strings.ToUpper(name) + "_PASSWORD"; len(secret) > 0 && !strings.Contains(body, "secret(") {
		addOnce(&s.Secrets, variable)
		among.blocks[slices.IndexFunc(among.blocks, func(own *block) bool { return own.head == newBlock("connection", name).head })].set("password", secretIn(variable))
	}
	return "connection." + name
}

// fresh keeps a job's own connections from hiding the project's, whenever those are named.
func (c *connections) fresh(name string, p *project) string {
	if c != &p.connections {
		name = "own_" + name
	}
	return c.names.fresh(name)
}

// addConnection converts a stored one, even if no job uses it.
func (p *project) addConnection(c *datastage.Connection) {
	url := address(cmp.Or(dialectOf(c.Type), schemeIn(c.Type), lo.Ternary(c.Properties.Has("dsn_type"), "odbc", "")), c.Properties)
	if p.connections.names[strings.ToLower(identifier(c.Name))] {
		return
	} else if url == "" || reference().MatchString(url+c.Properties.Get("Username")+c.Properties.Get("Password")) {
		p.note("The connection %s is left out: it is to no database that we have, or depends on a job's parameters.", c.Name)
		return
	}
	alone := &unit{Entry: newEntry(&datastage.Job{}), project: p, design: &datastage.Job{}}
	alone.site(&datastage.Stage{}).connect(identifier(c.Name), url, c.Properties.Get("Username"), c.Properties.Get("Password"))
}
