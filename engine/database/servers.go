package database

import (
	"context"
	"errors"
	"strings"
)

var (
	mysqlDialect     = &Dialect{Name: "MySQL", Schemes: []string{"mysql", "mariadb"}, Form: "mysql://USER@HOST/DATABASE", DDLCommits: true, open: noDriver}
	sqlServerDialect = &Dialect{Name: "SQL Server", Schemes: []string{"sqlserver"}, Form: "sqlserver://USER@HOST/DATABASE", open: noDriver}
	oracleDialect    = &Dialect{Name: "Oracle", Schemes: []string{"oracle"}, Form: "oracle://USER@HOST/SERVICE", DDLCommits: true, Fold: strings.ToUpper, open: noDriver}
)

func noDriver(context.Context, Endpoint, string, string) (Conn, error) {
	return nil, errors.New("this build can plan for that database, but not connect to it")
}
