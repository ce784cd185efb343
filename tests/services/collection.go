// Package services has a REST service for tests and timings.
package services

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
)

// Collection is rows of JSON. A POST adds one or an array of them, once for each key. A GET gives a page, which leads to the next in every usual way.
type Collection struct {
	PageRows int // the most that it gives, whatever it is asked for

	mu   sync.Mutex
	rows []json.RawMessage
	keys map[string]bool
}

// Add adds rows.
func (c *Collection) Add(rows ...json.RawMessage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.rows = append(c.rows, rows...)
}

// Take returns the rows, and forgets them.
func (c *Collection) Take() []json.RawMessage {
	c.mu.Lock()
	defer c.mu.Unlock()
	rows := c.rows
	c.rows = nil
	return rows
}

func (c *Collection) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		c.page(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if !bytes.HasPrefix(body, []byte("[")) {
		body = fmt.Appendf(nil, "[%s]", body)
	}
	var rows []json.RawMessage
	if err = cmp.Or(err, json.Unmarshal(body, &rows)); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if key := r.Header.Get("Idempotency-Key"); key == "" || !c.keys[key] {
		if c.keys == nil {
			c.keys = map[string]bool{}
		}
		c.keys[key], c.rows = true, append(c.rows, rows...)
	}
	w.WriteHeader(http.StatusCreated)
}

type page struct {
	Data []json.RawMessage `json:"data"`
	Meta struct {
		Cursor *string `json:"next_cursor"`
		URL    *string `json:"next_url"`
		Total  int     `json:"total"`
	} `json:"meta"`
}

func (c *Collection) page(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	start, _ := strconv.Atoi(query.Get("offset"))
	if number, err := strconv.Atoi(query.Get("page")); err == nil {
		start = (number - 1) * c.PageRows
	} else if query.Has("cursor") {
		_, _ = fmt.Sscanf(query.Get("cursor"), "a+b/%d&", &start) // one that is damaged starts again
	}
	c.mu.Lock()
	rows := c.rows
	c.mu.Unlock()
	start = min(start, len(rows))
	end := min(start+c.PageRows, len(rows))
	p := page{Data: rows[start:end]}
	if p.Meta.Total = len(rows); end < len(rows) {
		p.Meta.Cursor, p.Meta.URL = new(fmt.Sprintf("a+b/%d&", end)), new(fmt.Sprintf("?offset=%d", end))
		w.Header().Set("Link", fmt.Sprintf(`<?offset=0>; rel="first", <%s>; rel="next"`, *p.Meta.URL))
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(p) // the client has gone
}
