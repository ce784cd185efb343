package database

import (
	"context"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/partita-etl/partita/schema"
)

// HiveServer2 takes rows only in the text of a statement, and parses VALUES slowly. So many rows go as one string, which the server splits.
// Strings and bytes are in base64 there. The pieces gather in a table of their own, from which one statement writes the target.
const (
	hivePieceBytes = 2 << 20
	hiveRowEnd     = "!"
	hiveValueEnd   = ","
	hiveNull       = "~"
)

// hiveUpload is the rows on their way to the server.
type hiveUpload struct {
	*handing
	name   Name // of the table of pieces
	made   bool
	piece  []byte
	raw    []byte
	values recordSplitter
}

func (c *hiveConn) recoverHanded(context.Context, *handing) error { return nil } // each try starts by dropping the table of pieces

func (c *hiveConn) takeHanded(ctx context.Context, h *handing) error {
	u := &hiveUpload{handing: h, name: append(slices.Clone(h.Table[:len(h.Table)-1]), fmt.Sprintf("partita_staged_%016x", xxh3.HashString(h.try.ID)))}
	defer u.drop(ctx)
	lines, err := u.send(ctx)
	if err != nil {
		return err
	}
	rows := u.typed(lines)
	if err := u.check(ctx, lines, rows); err != nil {
		return err
	}
	if by := partitioning(h.all); by != nil {
		return c.writePartitions(ctx, h, by, rows)
	}
	return h.publish(ctx, func() error { return run(ctx, c, SQL(hiveInsert(h.Mode)+" ? SELECT * FROM ?", h.Table, rows)) })
}

func hiveInsert(mode Mode) string {
	if mode == Replace {
		return "INSERT OVERWRITE TABLE"
	}
	return "INSERT INTO TABLE"
}

// send returns the rows as a relation with a column of lines. If they make one piece, that is not sent yet, and needs no table.
func (u *hiveUpload) send(ctx context.Context) (lines Statement, _ error) {
	err := u.blocks(func(block Records) error {
		for i := range block.len() {
			if len(u.piece) >= hivePieceBytes {
				if err := u.flush(ctx); err != nil {
					return err
				}
			}
			values, err := u.values.split(block.record(i))
			if err == nil {
				err = u.add(values)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || !u.made {
		return SQL("(?) piece", u.pieceLines()), err
	}
	return SQL("?", u.name), u.flush(ctx)
}

func (u *hiveUpload) add(values [][]byte) (err error) {
	if len(values) != len(u.columns) {
		return errDamaged
	}
	for i, value := range values {
		switch t := u.columns[i].sent(); {
		case value == nil:
			u.piece = append(u.piece, hiveNull...)
		case t.Kind == schema.Binary:
			if u.raw, err = hex.AppendDecode(u.raw[:0], bare(t.Kind, value)); err != nil {
				return errDamaged
			}
			u.piece = base64.StdEncoding.AppendEncode(u.piece, u.raw)
		case t.IsString():
			u.piece = base64.StdEncoding.AppendEncode(u.piece, value)
		default:
			u.piece = append(u.piece, value...)
		}
		u.piece = append(u.piece, hiveValueEnd...)
	}
	u.piece = append(u.piece, "."+hiveRowEnd...) // Hive's split drops empty values at the end
	return nil
}

func (u *hiveUpload) pieceLines() Statement {
	if len(u.piece) == 0 {
		return SQL("SELECT CAST(NULL AS STRING) AS line FROM (SELECT 1 AS one) one WHERE one = 0")
	}
	return Statement{{Text: "SELECT explode(split('" + string(u.piece[:len(u.piece)-len(hiveRowEnd)]) + "', '" + hiveRowEnd + "')) AS line"}}
}

func (u *hiveUpload) flush(ctx context.Context) error {
	if !u.made {
		u.made = true
		if err := run(ctx, u.conn, SQL("DROP TABLE IF EXISTS ? PURGE", u.name), SQL("CREATE TABLE ? (line STRING) STORED AS TEXTFILE", u.name)); err != nil {
			return err
		}
	}
	insert := SQL("INSERT INTO TABLE ? ?", u.name, u.pieceLines())
	u.piece = u.piece[:0]
	return run(ctx, u.conn, insert)
}

func (u *hiveUpload) drop(ctx context.Context) {
	if !u.made {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if err := u.session.alone(ctx, func(s *Session) error { return run(ctx, s.writer, SQL("DROP TABLE IF EXISTS ? PURGE", u.name)) }); err != nil {
		u.try.Log(fmt.Sprintf("cannot drop %s, which is no longer needed: %v", u.name, err))
	}
}

func splitLines(lines Statement) Statement {
	return SQL("(SELECT split(line, '"+hiveValueEnd+"') AS f FROM ?) fields", lines)
}

// typed returns some lines as a relation with all the table's columns.
func (u *hiveUpload) typed(lines Statement) Statement {
	values := joined(u.all, ", ", func(c Column) Piece {
		i, typeName := slices.IndexFunc(u.columns, func(given Column) bool { return given.Name == c.Name }), Statement{{Text: c.native}}
		if i < 0 {
			return SQL("NULL AS ?", Name{c.Name})
		}
		value := "f[" + strconv.Itoa(i) + "]"
		given := "CASE WHEN " + value + " <> '" + hiveNull + "' THEN "
		switch t := u.columns[i].sent(); {
		case t.Kind == schema.Binary:
			return SQL(given+"unbase64("+value+") END AS ?", Name{c.Name})
		case t.IsString():
			return SQL(given+"decode(unbase64("+value+"), 'UTF-8') END AS ?", Name{c.Name})
		case t.Kind == schema.Bool: // Hive casts any text but a few words to true
			return SQL(given+value+" = 'true' END AS ?", Name{c.Name})
		case t.Kind == schema.Float32:
			return SQL(given+"CAST(CAST("+value+" AS FLOAT) AS ?) END AS ?", typeName, Name{c.Name})
		}
		return SQL(given+"CAST("+value+" AS ?) END AS ?", typeName, Name{c.Name})
	})
	return SQL("(SELECT ? FROM ?) ?", values, splitLines(lines), u.alias())
}

// check fails if the server has other rows than were sent, would change a time, or would keep a row out of a replace's reach.
func (u *hiveUpload) check(ctx context.Context, lines, rows Statement) error {
	if u.made || u.Where != nil {
		if n, err := count(ctx, u.conn, u.replaced(rows)); err != nil {
			return err
		} else if n != u.rows && u.Where != nil {
			return fmt.Errorf("only %d of the %d rows meet where; each must, or a second try would not replace the first one's", n, u.rows)
		} else if n != u.rows {
			return fmt.Errorf("the server has %d of the %d rows that were sent to it", n, u.rows)
		}
	}
	var moved []string
	for i, c := range u.columns {
		if value := "f[" + strconv.Itoa(i) + "]"; c.native == "timestamp" {
			moved = append(moved, fmt.Sprintf("CASE WHEN %[1]s <> '%[2]s' THEN substr(CAST(CAST(%[1]s AS TIMESTAMP) AS STRING), 12, 5) <> substr(%[1]s, 12, 5) END", value, hiveNull))
		}
	}
	if moved == nil {
		return nil
	}
	n, err := count(ctx, u.conn, SQL("FROM ? WHERE "+strings.Join(moved, " OR "), splitLines(lines)))
	if n > 0 {
		return fmt.Errorf("%d rows have a timestamp that the clocks skip in the server's time zone, and that it would move", n)
	}
	return err
}

// writePartitions leaves it to the server to say which partition each row is of.
// That overwrites only the partitions that get rows, so a replace then empties the others.
func (c *hiveConn) writePartitions(ctx context.Context, h *handing, by []Column, rows Statement) error {
	settings := statements("SET hive.exec.dynamic.partition.mode=nonstrict")
	if c.isSpark() {
		settings = append(settings, SQL("SET spark.sql.sources.partitionOverwriteMode=dynamic"))
	}
	if err := run(ctx, c, settings...); err != nil {
		return err
	}
	changes := []Statement{SQL(hiveInsert(h.Mode)+" ? PARTITION (?) SELECT * FROM ?", h.Table, namesOf("", by), rows)}
	if h.Mode == Append {
		return h.publish(ctx, func() error { return run(ctx, c, changes...) })
	}
	texts := joined(by, ", ", func(c Column) Piece { return SQL("CAST(? AS STRING)", Name{c.Name}) })
	nothing := joined(h.all[:len(h.all)-len(by)], ", ", func(Column) Piece { return SQL("NULL") })
	err := Each(ctx, c, SQL("SELECT ? ? EXCEPT SELECT ? FROM ?", texts, h.replaced(h.Table), texts, rows), func(values [][]byte) error {
		var equal []Statement
		for i, value := range values {
			if value == nil {
				value = []byte(hiveNullPartition)
			}
			equal = append(equal, SQL("? = ?", Name{by[i].Name}, Text(string(value))))
		}
		changes = append(changes, SQL("INSERT OVERWRITE TABLE ? PARTITION (?) SELECT ? FROM (SELECT 1 AS one) one WHERE one = 0", h.Table, list(equal), nothing))
		return nil
	})
	if err != nil {
		return err
	}
	return h.publish(ctx, func() error {
		if err := run(ctx, c, changes...); err != nil {
			return err
		}
		n, err := count(ctx, c, h.replaced(h.Table))
		if err == nil && n != h.rows {
			return fmt.Errorf("%s has %d rows where it was given %d, so some partition has not been replaced", h.Table, n, h.rows)
		}
		return err
	})
}
