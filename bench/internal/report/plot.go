package report

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

// The plot is two log-log panels. It is written by hand, since a plotting
// library would bring its fonts and a dozen modules for these few lines.
const (
	panelWidth, panelHeight = 330.0, 250.0
	marginLeft, marginTop   = 75.0, 45.0
	panelPitch              = 440.0
)

// Told apart with any colour vision.
var inks = []string{"#0072b2", "#d55e00", "#009e73"}

// A curve is one figure of every Point.
type curve struct {
	value  func(Point) float64
	dashes string
}

// axis maps whole decades onto a length.
type axis struct{ low, high, length float64 }

func newAxis(values []float64, length float64) axis {
	low := math.Floor(math.Log10(slices.Min(values)))
	return axis{low, max(low+1, math.Ceil(math.Log10(slices.Max(values)))), length}
}

func (a axis) place(value float64) float64 {
	return (math.Log10(value) - a.low) / (a.high - a.low) * a.length
}

func plot(points []Point) string {
	var clients []string
	for _, p := range points {
		if !slices.Contains(clients, p.Client) {
			clients = append(clients, p.Client)
		}
	}
	var svg strings.Builder
	svg.WriteString(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 880 385" font-family="sans-serif" font-size="13" fill="#222">` + "\n" +
		`<title>Click latency and memory against the number of sessions</title>` + "\n" + `<rect width="880" height="385" fill="#fff"/>` + "\n")
	panel(&svg, 0, "Click latency under full load: p50, and p99 dashed", points, clients, Time,
		curve{func(p Point) float64 { return p.P50 }, "none"}, curve{func(p Point) float64 { return p.P99 }, "5 4"})
	panel(&svg, 1, "Heap and stack after one capture each", points, clients, func(mib float64) string { return Number(mib) + " MiB" },
		curve{func(p Point) float64 { return max(p.Held, 1) / (1 << 20) }, "none"})
	for i, client := range clients {
		x := 250 + 130*i
		fmt.Fprintf(&svg, `<circle cx="%d" cy="363" r="5" fill="%s"/><text x="%d" y="367">%s</text>`+"\n", x, inks[i%len(inks)], x+10, html.EscapeString(client))
	}
	return svg.String() + "</svg>\n"
}

func panel(svg *strings.Builder, place float64, title string, points []Point, clients []string, label func(float64) string, curves ...curve) {
	var xs, ys []float64
	for _, p := range points {
		xs = append(xs, float64(p.Sessions))
		for _, c := range curves {
			ys = append(ys, c.value(p))
		}
	}
	x, y := newAxis(xs, panelWidth), newAxis(ys, -panelHeight)
	fmt.Fprintf(svg, `<g transform="translate(%g %g)">`+"\n", marginLeft+place*panelPitch, marginTop+panelHeight)
	fmt.Fprintf(svg, `<g text-anchor="middle"><text x="%g" y="%g" font-weight="bold">%s</text><text x="%[1]g" y="40">sessions</text></g>`+"\n", panelWidth/2, -panelHeight-18, title)
	for decade := x.low; decade <= x.high; decade++ {
		value := math.Pow(10, decade)
		fmt.Fprintf(svg, `<path d="M%.1f 0v%g" stroke="#ddd"/><text x="%.1[1]f" y="20" text-anchor="middle">%[3]s</text>`+"\n", x.place(value), -panelHeight, Number(value))
	}
	for decade := y.low; decade <= y.high; decade++ {
		value := math.Pow(10, decade)
		fmt.Fprintf(svg, `<path d="M0 %.1fh%g" stroke="#ddd"/><text x="-8" y="%.1[1]f" dy="4" text-anchor="end">%[3]s</text>`+"\n", y.place(value), panelWidth, label(value))
	}
	for i, client := range clients {
		ink := inks[i%len(inks)]
		for _, c := range curves {
			var line []string
			for _, p := range points {
				if p.Client == client {
					px, py := x.place(float64(p.Sessions)), y.place(c.value(p))
					line = append(line, fmt.Sprintf("%.1f,%.1f", px, py))
					fmt.Fprintf(svg, `<circle cx="%.1f" cy="%.1f" r="3.5" fill="%s"/>`, px, py, ink)
				}
			}
			fmt.Fprintf(svg, `<polyline points="%s" fill="none" stroke="%s" stroke-width="2" stroke-dasharray="%s"/>`+"\n", strings.Join(line, " "), ink, c.dashes)
		}
	}
	svg.WriteString("</g>\n")
}
