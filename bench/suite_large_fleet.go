package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/deskhand-engine/deskhand/bench/internal/report"
	"github.com/deskhand-engine/deskhand/bench/internal/work"
)

// largeFleetSuite runs only when it is named.
const largeFleetSuite = "large-fleet"

// largeFleet keys every input for ten minutes with PostgreSQL, and for one with SQLite.
func (r *runner) largeFleet(ctx context.Context) error {
	jobs := []work.Job{
		{Kind: work.LargeFleet, Client: work.FleetPostgres, Sessions: r.size(10_000), Count: r.size(600)},
		{Kind: work.LargeFleet, Client: work.FleetSQLite, Sessions: r.size(10_000), Count: r.size(60)},
	}
	all, err := r.shuffled(ctx, "A large fleet", 1, jobs...)
	if err != nil {
		return err
	}
	rates := r.report.Table("A large fleet, by turns", "Unkeyed inputs a second", "Keyed", "Keyed against unkeyed", "The gate's CPU, unkeyed", "Keyed")
	run := r.report.Table("Every input keyed", "Inputs", "A second", "Errors", "The store, an input", "A standby serves after")
	sizes := r.report.Table("The most in each fifth of that", "First", "Second", "Third", "Fourth", "Last")
	for i, job := range jobs {
		s, name := all[i][0].Large, fmt.Sprintf("%s, %d sessions", job.Client, job.Sessions)
		var shares []float64
		for turn := range s.Keyed {
			shares = append(shares, s.Keyed[turn].Rate()/s.Unkeyed[turn].Rate())
		}
		share, unkeyed, keyed := percentile(shares, 0.5), work.Total(s.Unkeyed), work.Total(s.Keyed)
		rates.Row(name, report.Number(unkeyed.Rate()), report.Number(keyed.Rate()), fmt.Sprintf("%.2f (%.2f to %.2f)", share, slices.Min(shares), slices.Max(shares)),
			report.Time(unkeyed.CPUEach()), report.Time(keyed.CPUEach()))
		failed := s.Run.Errors + unkeyed.Errors + keyed.Errors
		run.Row(fmt.Sprintf("%s, %d s", name, job.Count), fmt.Sprint(s.Run.Inputs), report.Number(s.Run.Rate()), fmt.Sprint(failed),
			report.Bytes(float64(s.StoreBytes)/float64(s.Run.Inputs+unkeyed.Inputs+keyed.Inputs)), report.Time(float64(s.Takeover)))
		r.report.Target(name+": errors", float64(failed), 0)
		r.report.Target(name+": unkeyed inputs a second, against keyed", 1/share, 1/0.7)
		r.report.Target(name+": leases until a standby serves", float64(s.Takeover)/float64(work.Lease), 3)
		for _, measured := range []struct {
			what     string
			readings []int64
		}{{"etcd's size", s.EtcdBytes}, {"the gate's memory", s.GateBytes}} {
			most, cells := fifths(measured.readings), []string{name + ": " + measured.what}
			for _, size := range most {
				cells = append(cells, report.Bytes(size))
			}
			sizes.Row(cells...)
			r.report.Target(cells[0]+" in the last fifth, against the first two", most[4]/max(most[0], most[1]), 1.25)
		}
	}
	return nil
}

func fifths(readings []int64) (most [5]float64) {
	for i, reading := range readings {
		fifth := i * len(most) / len(readings)
		most[fifth] = max(most[fifth], float64(reading))
	}
	return most
}
