package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan"
)

// BusinessDate returns the value of that parameter in the run that is due at a time.
func BusinessDate(s *lang.Schedule, due time.Time) string {
	zone, _ := time.LoadLocation(s.TimeZone.Value) // it has been checked
	year, month, day := due.In(zone).Date()
	return time.Date(year, month, day-s.DaysBack.Value, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

// CheckClock fails if a change of the clocks in the coming years would skip a run or repeat it, as Temporal takes times literally.
// A schedule for every hour loses nothing by that.
func CheckClock(s *lang.Schedule, now time.Time) error {
	const years = 12
	zone, _ := time.LoadLocation(s.TimeZone.Value)
	for at := now.In(zone); strings.Fields(s.Cron.Value)[1] != "*" && at.Year() < now.Year()+years; {
		_, before := at.Zone()
		if _, at = at.ZoneBounds(); at.IsZero() {
			break
		}
		_, after := at.Zone()
		onTheClock := func(offset int) time.Time { return at.UTC().Add(time.Duration(offset) * time.Second) }
		if due := s.Parsed().Next(onTheClock(min(before, after)).Add(-time.Second)); !due.IsZero() && due.Before(onTheClock(max(before, after))) {
			fate := "does not occur"
			if after < before {
				fate = "occurs twice"
			}
			return fmt.Errorf("%s %s in %s, as the clocks change; choose another hour, or UTC", due.Format("2006-01-02 15:04"), fate, zone)
		}
	}
	return nil
}

// Scheduled is one of an environment's schedules in Temporal.
type Scheduled struct {
	Address string      `json:"name"`
	Change  string      `json:"change"` // created, updated or removed
	Next    []time.Time `json:"next,omitempty"`
}

// Schedules is those of one environment on one task queue.
type Schedules struct {
	*Submitter
	Cluster     *plan.Cluster
	Environment string
}

func (s *Schedules) idOf(address string) string {
	return s.Cluster.Queue + "/" + s.Environment + "/" + address
}

func (s *Schedules) folderOf(address string) string {
	return "schedule-" + files.NameFor(s.Cluster.Namespace+" "+s.idOf(address))
}

// Put creates or replaces a schedule. A run that is due while another is under way waits for it, so that no date is lost.
func (s *Schedules) Put(ctx context.Context, o *Order, when *lang.Schedule) (Scheduled, error) {
	// A run that is under way keeps the order that it began with.
	t, x, err := s.place(ctx, o, s.folderOf(o.Address)+"/"+rand.Text()[:12])
	if x.Close(); err != nil {
		return Scheduled{}, err
	}
	id, done := s.idOf(o.Address), Scheduled{Address: o.Address, Change: "created"}
	spec := client.ScheduleSpec{CronExpressions: []string{when.Cron.Value}, TimeZoneName: when.TimeZone.Value}
	action := &client.ScheduleWorkflowAction{ID: id, Workflow: applyWorkflow, Args: []any{t}, TaskQueue: leadQueue(s.Cluster.Queue)}
	schedules := s.Client.ScheduleClient()
	_, err = schedules.Create(ctx, client.ScheduleOptions{ID: id, Spec: spec, Action: action, Overlap: enums.SCHEDULE_OVERLAP_POLICY_BUFFER_ALL})
	if errors.Is(err, temporal.ErrScheduleAlreadyRunning) {
		done.Change, err = "updated", schedules.GetHandle(ctx, id).Update(ctx, client.ScheduleUpdateOptions{
			DoUpdate: func(was client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
				schedule := was.Description.Schedule // a pause stays
				schedule.Spec, schedule.Action = &spec, action
				return &client.ScheduleUpdate{Schedule: &schedule}, nil
			},
		})
	}
	var described *client.ScheduleDescription
	if err == nil {
		described, err = schedules.GetHandle(ctx, id).Describe(ctx)
	}
	if err != nil {
		return done, fmt.Errorf("cannot keep the schedule %s in Temporal: %w", id, err)
	}
	done.Next = described.Info.NextActionTimes[:min(len(described.Info.NextActionTimes), 3)]
	return done, nil
}

// Remove takes a schedule away, unless a run of it is under way.
func (s *Schedules) Remove(ctx context.Context, address string) (Scheduled, error) {
	handle := s.Client.ScheduleClient().GetHandle(ctx, s.idOf(address))
	described, err := handle.Describe(ctx)
	if _, absent := errors.AsType[*serviceerror.NotFound](err); absent {
		return Scheduled{}, fmt.Errorf("there is no schedule %s in Temporal", handle.GetID())
	} else if err == nil && len(described.Info.RunningWorkflows) > 0 {
		return Scheduled{}, fmt.Errorf("a run of %s is under way; wait for it to end, or stop it", address)
	} else if err == nil {
		err = handle.Delete(ctx)
	}
	if err != nil {
		return Scheduled{}, fmt.Errorf("cannot remove the schedule %s from Temporal: %w", handle.GetID(), err)
	}
	_, x := s.reach(s.Cluster)
	defer x.Close()
	return Scheduled{Address: address, Change: "removed"}, x.RemoveAll(ctx, s.folderOf(address))
}
