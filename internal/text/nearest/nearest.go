// Package nearest finds the name that a mistyped one was meant to be.
package nearest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Only this much of a name is compared, which bounds the cost of a huge one.
const maxCompared = 64

// Name returns the candidate closest to name, or "" if there are none. A
// candidate that contains name, or is contained in it, counts as close.
func Name(name string, candidates []string) string {
	name = strings.ToLower(name[:min(len(name), maxCompared)])
	best, bestScore := "", 0
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		score := 2 * levenshtein.ComputeDistance(name, lower)
		if min(len(name), len(lower)) >= 3 && (strings.Contains(lower, name) || strings.Contains(name, lower)) {
			score /= 4
		}
		if best == "" || score < bestScore {
			best, bestScore = candidate, score
		}
	}
	return best
}
