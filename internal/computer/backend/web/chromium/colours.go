package chromium

import (
	"fmt"
	"image/color"
	"math"
	"strconv"
	"strings"

	"golang.org/x/image/colornames"
)

// colourName names a computed colour as CSS does, or else by its hue and its hex
// code. It is "" for one that is mostly clear, or is not plain RGB.
func colourName(computed string) string {
	c, alpha, known := parseColour(computed)
	if !known || alpha < 0.5 {
		return ""
	}
	var names []string
	for _, name := range colornames.Names {
		if colornames.Map[name] == c {
			names = append(names, name)
		}
	}
	if names != nil {
		return strings.Join(names, "/")
	}
	return fmt.Sprintf("%s #%02x%02x%02x", hueName(c), c.R, c.G, c.B)
}

// parseColour reads a computed colour. Of one that is not plain RGB it knows only the alpha.
func parseColour(computed string) (c color.RGBA, alpha float64, known bool) {
	space, numbers, _ := strings.Cut(strings.TrimSuffix(computed, ")"), "(")
	if space != "rgb" && space != "rgba" {
		_, given, _ := strings.Cut(numbers, "/ ")
		if alpha, err := strconv.ParseFloat(given, 64); err == nil || computed == "" || computed == "none" {
			return c, alpha, false
		}
		return c, 1, false
	}
	parts, i := [4]float64{3: 1}, 0
	for number := range strings.SplitSeq(numbers, ", ") {
		parts[min(i, 3)], _ = strconv.ParseFloat(number, 64)
		i++
	}
	return color.RGBA{uint8(parts[0]), uint8(parts[1]), uint8(parts[2]), 0xff}, parts[3], true
}

// hues are the everyday names, each with the angle at which it ends.
var hues = []struct {
	name string
	end  float64
}{{"red", 15}, {"orange", 45}, {"yellow", 70}, {"green", 165}, {"cyan", 195}, {"blue", 260}, {"purple", 290}, {"magenta", 340}}

func hueName(c color.RGBA) string {
	const palest = 20 // of 255; a smaller spread between the channels looks grey
	if max(c.R, c.G, c.B)-min(c.R, c.G, c.B) < palest {
		return "grey"
	}
	r, g, b := float64(c.R), float64(c.G), float64(c.B)
	angle := math.Mod(math.Atan2(math.Sqrt(3)*(g-b), 2*r-g-b)*180/math.Pi+360, 360)
	for _, hue := range hues {
		if angle < hue.end {
			return hue.name
		}
	}
	return "red"
}
