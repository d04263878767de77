package main

import (
	"math"
	"slices"

	"github.com/deskhand-engine/deskhand/bench/internal/work"
)

// series is one job's samples, a round each.
type series []work.Sample

// A figure is one number drawn from a sample. Times are in nanoseconds.
type figure func(work.Sample) float64

func p50(s work.Sample) float64       { return percentile(s.Times, 0.50) }
func p99(s work.Sample) float64       { return percentile(s.Times, 0.99) }
func besideP50(s work.Sample) float64 { return percentile(s.Beside, 0.50) }
func wall(s work.Sample) float64      { return float64(s.Wall) }
func cpu(s work.Sample) float64       { return perCall(s, float64(s.CPU)) }
func allocated(s work.Sample) float64 { return perCall(s, float64(s.Allocated)) }
func objects(s work.Sample) float64   { return perCall(s, float64(s.Objects)) }
func held(s work.Sample) float64      { return float64(s.Held) }
func threads(s work.Sample) float64   { return float64(s.Threads) }
func failures(s work.Sample) float64  { return float64(s.Errors) }
func restarts(s work.Sample) float64  { return float64(s.Restarts) }

func perCall(s work.Sample, total float64) float64 { return total / float64(max(1, len(s.Times))) }

// values returns what a sample has, by benchstat's units.
func values(s work.Sample) map[string]float64 {
	all := map[string]float64{
		"ns/op": p50(s), "p99-ns/op": p99(s), "cpu-ns/op": cpu(s), "held-B": held(s),
		"B/op": allocated(s), "allocs/op": objects(s),
	}
	if len(s.Times) == 0 {
		all["ns/op"] = wall(s)
	}
	for unit, value := range all {
		if value == 0 {
			delete(all, unit)
		}
	}
	return all
}

// percentile goes by nearest rank, and is 0 for no values.
func percentile[T ~int64 | ~float64](values []T, fraction float64) float64 {
	if len(values) == 0 {
		return 0
	}
	rank := int(math.Ceil(fraction * float64(len(values))))
	return float64(slices.Sorted(slices.Values(values))[max(rank, 1)-1])
}

// median is the figure of the middle round.
func (s series) median(of figure) float64 {
	var rounds []float64
	for _, sample := range s {
		rounds = append(rounds, of(sample))
	}
	return percentile(rounds, 0.5)
}

func (s series) longest(of figure) (most float64) {
	for _, sample := range s {
		most = max(most, of(sample))
	}
	return most
}

func (s series) least(of figure) float64 {
	least := math.Inf(1)
	for _, sample := range s {
		least = min(least, of(sample))
	}
	return least
}

// beyond is the median of each round's difference.
func (s series) beyond(base series, of figure) float64 {
	var differences []float64
	for round := range s {
		differences = append(differences, of(s[round])-of(base[round]))
	}
	return percentile(differences, 0.5)
}

func (s series) total(of figure) (sum float64) {
	for _, sample := range s {
		sum += of(sample)
	}
	return sum
}

// against is the median of each round's ratio, which compares only runs that
// were close in time.
func (s series) against(base series, of figure) float64 {
	var ratios []float64
	for round := range s {
		ratios = append(ratios, of(s[round])/of(base[round]))
	}
	return percentile(ratios, 0.5)
}
