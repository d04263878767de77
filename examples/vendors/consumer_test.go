package vendors_test

import (
	"encoding/json"
	"testing"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/openai/openai-go/v3"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/sim"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Most of this test is that it compiles: one set of versions must suit
// Deskhand, both vendors and OpenTelemetry.
func TestDeskhandWorksBesideTheSDKs(t *testing.T) {
	traces, metrics := sdktrace.NewTracerProvider(), sdkmetric.NewMeterProvider()
	defer traces.Shutdown(t.Context())
	defer metrics.Shutdown(t.Context())
	engine, err := deskhand.New(deskhand.Config{
		TracerProvider: traces,
		Driver:         driverio.Config{InProcess: sim.NewDriver(sim.DriverOptions{}).Run},
	})
	must(t, err)
	defer engine.Close()

	var toolUse anthropic.ToolUseBlock
	must(t, json.Unmarshal([]byte(`{"type":"tool_use","name":"computer_use","input":{"action":"capture"}}`), &toolUse))
	var toolCall openai.ChatCompletionMessageFunctionToolCall
	must(t, json.Unmarshal([]byte(`{"type":"function","function":{"name":"computer_use","arguments":"{\"action\":\"capture\"}"}}`), &toolCall))

	for vendor, arguments := range map[string][]byte{"Anthropic": toolUse.Input, "OpenAI": []byte(toolCall.Function.Arguments)} {
		session, err := engine.Session(vendor)
		must(t, err)
		result, err := session.DoJSON(t.Context(), arguments)
		if err != nil || result.Image == nil {
			t.Errorf("%s's call gave no screenshot: %v", vendor, err)
		}
	}
}
