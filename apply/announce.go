package apply

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/samber/lo"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/lineage"
	"github.com/partita-etl/partita/plan/sequence"
)

// announce tells OpenLineage that a job starts, and returns what tells of its end. A catalogue that is down fails no job.
func (r *runner) announce(ctx context.Context, path sequence.Path, p *plan.Plan) func(*Report, error) {
	if r.OpenLineage == "" {
		return func(*Report, error) {}
	}
	id := uuid.NewString()
	namespace, _ := p.Options.LookupEnv("OPENLINEAGE_NAMESPACE")
	key, _ := p.Options.LookupEnv("OPENLINEAGE_API_KEY")
	send := func(kind string, report *Report) {
		rows := map[string]int64{}
		for _, target := range cmp.Or(report, &Report{}).Targets {
			rows[target.Name] = target.Rows
		}
		e := lineage.NewEvent(p, cmp.Or(namespace, p.Environment, "partita"), rows)
		e.Type, e.Time, e.Run.ID = kind, time.Now().UTC(), id
		text, _ := json.Marshal(e) // it is plain data
		if err := sendEvent(ctx, r.OpenLineage, key, []byte(r.Vault.Redact(string(text)))); err != nil {
			notice := fmt.Sprintf("The OpenLineage %s event was not sent: %s.", kind, err)
			if r.Log(path, notice); report != nil {
				report.Notices = append(report.Notices, notice)
			}
		}
	}
	send("START", nil)
	return func(report *Report, err error) {
		send(lo.Ternary(err == nil, "COMPLETE", "FAIL"), report)
	}
}

const eventWait = 5 * time.Second

// sendEvent posts to a URL, or adds a line to a file.
func sendEvent(ctx context.Context, to, key string, event []byte) error {
	if !strings.HasPrefix(to, "http://") && !strings.HasPrefix(to, "https://") {
		file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
		if err != nil {
			return files.Cause(err)
		}
		_, err = file.Write(append(event, '\n'))
		return errors.Join(err, file.Close())
	}
	request, err := http.NewRequestWithContext(context.WithoutCancel(ctx), http.MethodPost, to, bytes.NewReader(event))
	if err != nil {
		return errors.New("its URL is malformed")
	}
	if request.Header.Set("Content-Type", "application/json"); key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := (&http.Client{Timeout: eventWait, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}).Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err // without the URL, which may hold a key
	} else if err != nil {
		return err
	}
	if _ = response.Body.Close(); response.StatusCode/100 != 2 {
		return errors.New("the server answered " + response.Status)
	}
	return nil
}
