package main

import (
	"embed"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// widgets is a small office of our own, made of the real Ant Design and AG Grid.
var widgets = realApp{
	name: "widgets", start: startWidgets, home: "/office/",
	signIn: []step{open("/office/")},
	jobs: []job{
		{
			name:   "order",
			brief:  `Order 25 crates, or as many as are allowed, for {customer} in {city}, to come on {day}.`,
			values: values{"customer": {"Mill Lane Bakery", "Quay Café"}, "city": {"Bern", "Zug"}, "day": {"2028-03-09", "2028-06-21"}},
			policy: []step{
				open("/office/"), link("New order"), look,
				fill("Customer", "{customer}"), search("City", "{city}"), button("Next"), look,
				enter(toOverfill, "spinbutton", "Crates", "25"), fill("Crates", "10").as("spinbutton"),
				fill("Day", "{day}").or(fill("Day", "{day}"), press("Tab")), button("Next"), button("Place order"), look,
			},
			kept: record("orders", "{customer}", `{"Customer":"{customer}","City":"{city}","Crates":10,"Day":"{day}"}`),
		},
		{
			name:   "staff",
			brief:  `Among the staff, move {name} to {room}, and mark them as on call.`,
			values: values{"name": {"Greta Olsen", "Ivo Marek"}, "room": {"Room 47", "Room 52"}},
			policy: []step{
				open("/office/"), link("Staff"), look,
				fill("Find a person", "{name}"), button("Edit").in("{name}"), look,
				search("Room", "{room}"), tick("On call").as("switch").or(click("switch", "On call").at("[role=switch]")), button("Save"), look,
			},
			kept: record("staff", "{name}", `{"Name":"{name}","Room":"{room}","On call":true}`),
		},
		{
			name:   "grid-total",
			brief:  `Add up the weights of all 300 parcels, and report the total in kg under the name {by}.`,
			values: values{"by": {"Ada King", "Bob Reed"}, "total": {strconv.Itoa(parcelsWeigh()), "9000"}},
			policy: []step{
				open("/office/"), link("Parcels"), look,
				read("", "", addWeights).or(slices.Concat([]step{click("gridcell", "P-001")}, slices.Repeat(scrollAndRead, 12))...),
				link("Report the total"), look,
				fill("Reported by", "{by}"), fill("Total", "{total}").as("spinbutton"), button("Send"), look,
			},
			kept: record("totals", "{by}", `{"Reported by":"{by}","Total":{total}}`),
		},
		{
			name:   "grid-edit",
			brief:  `Among the parcels, change the note of {parcel} to "{note}", and save.`,
			values: values{"parcel": {"P-250", "P-281"}, "note": {"Wet corner", "Torn label"}},
			policy: []step{
				open("/office/"), link("Parcels"), look,
				fill("Filter", "{parcel}"), fill("Sound", "{note}").in("{parcel}").or(
					await("{parcel}"), click("", "").at(`[row-id="{parcel}"] [col-id=note]`), press("Enter"), fill("", "{note}").at(".ag-cell input"), press("Enter")),
				button("Save"), look,
			},
			kept: record("parcels", "{parcel}", `{"id":"{parcel}","note":"{note}"}`),
		},
	},
}

// search chooses in a select that filters its options by what is typed.
func search(label, option string) step {
	return choose(label, option).or(fill(label, option).as("combobox"), click("", option).at(fmt.Sprintf(".ant-select-item[title=%q]", option)))
}

// scrollAndRead is a peer's way through a grid, which draws only some 30 rows.
var scrollAndRead = []step{read("", "", nil).at("#grid"), press("PageDown"), press("PageDown")}

var parcelRow = regexp.MustCompile(`(?s)(P-\d{3}).*?(\d+) kg`)

func addWeights(text string, v variant) {
	seen, total := map[string]bool{}, 0
	for _, row := range parcelRow.FindAllStringSubmatch(text, -1) {
		if kg, _ := strconv.Atoi(row[2]); !seen[row[1]] { // It is digits.
			seen[row[1]], total = true, total+kg
		}
	}
	v["total"] = strconv.Itoa(total)
}

// parcelsWeigh repeats the rule of office/parcels.html.
func parcelsWeigh() (total int) {
	for i := 1; i <= 300; i++ {
		total += 1 + i*i%47
	}
	return total
}

// record wants the office to have saved this line, once, under a kind and a key.
func record(kind, key, line string) judge { return saved(kind+" "+key, line+"\n") }

//go:embed office
var office embed.FS

func startWidgets(s *server) error {
	routes := http.NewServeMux()
	routes.Handle("GET /office/", http.FileServerFS(office))
	routes.Handle("GET /lib/", http.StripPrefix("/lib/", http.FileServer(http.Dir(filepath.Join(s.tools, "node_modules")))))
	routes.HandleFunc("POST /save/{kind}/{key}", func(w http.ResponseWriter, req *http.Request) {
		file, err := os.OpenFile(filepath.Join(s.folder, filepath.Base(req.PathValue("kind")+" "+req.PathValue("key"))), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		defer file.Close()
		line, _ := io.ReadAll(req.Body) // A record that is cut short is judged wrong.
		fmt.Fprintf(file, "%s\n", line)
	})
	listener, err := (&net.ListenConfig{}).Listen(s.ctx, "unix", s.socket)
	if err != nil {
		return err
	}
	app := &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}
	go app.Serve(listener) //nolint:errcheck // It ends with Close.
	s.stop = func() { _ = app.Close() }
	return nil
}
