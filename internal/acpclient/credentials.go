package acpclient

import (
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

// modelCredentials open a model and nothing else. They are for agents that can use
// any provider. A cloud account's keys open far more, so they are not among them.
var modelCredentials = strings.Fields(`
	ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_BASE_URL ANTHROPIC_CUSTOM_HEADERS CLAUDE_CODE_OAUTH_TOKEN
	OPENAI_API_KEY OPENAI_BASE_URL OPENAI_API_BASE AZURE_API_KEY AZURE_OPENAI_API_KEY AZURE_OPENAI_BASE_URL
	GEMINI_API_KEY GOOGLE_API_KEY GOOGLE_GENERATIVE_AI_API_KEY GOOGLE_GEMINI_BASE_URL AWS_BEARER_TOKEN_BEDROCK
	AI_GATEWAY_API_KEY BASETEN_API_KEY CEREBRAS_API_KEY COHERE_API_KEY DASHSCOPE_API_KEY DEEPINFRA_API_KEY
	DEEPSEEK_API_KEY FIREWORKS_API_KEY GROQ_API_KEY LITELLM_API_KEY LMSTUDIO_API_KEY MINIMAX_API_KEY MISTRAL_API_KEY
	MOONSHOT_API_KEY NEBIUS_API_KEY NVIDIA_API_KEY OLLAMA_API_KEY OLLAMA_BASE_URL OPENROUTER_API_KEY
	PERPLEXITY_API_KEY TOGETHER_API_KEY XAI_API_KEY ZAI_API_KEY ZHIPU_API_KEY`)

func anyProvider(own ...string) []string { return slices.Concat(own, modelCredentials) }

var (
	awsCredentials    = strings.Fields("AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_BEARER_TOKEN_BEDROCK AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE AWS_CONTAINER_*")
	googleCredentials = strings.Fields("GOOGLE_APPLICATION_CREDENTIALS GOOGLE_CLOUD_ACCESS_TOKEN")
	azureCredentials  = strings.Fields("AZURE_CLIENT_SECRET AZURE_CLIENT_CERTIFICATE_PASSWORD AZURE_FEDERATED_TOKEN_FILE")
)

// cloudCredentials returns those of the clouds that env tells the agent to use.
func (q quirks) cloudCredentials(env []string) (names []string) {
	for variable, cloud := range q.clouds {
		if value := strings.ToLower(child.Getenv(env, variable)); !slices.Contains([]string{"", "0", "false"}, value) {
			names = append(names, cloud...)
		}
	}
	return names
}
