# Every route of the server. TestOpenAPIDescribesEveryRoute compares it with
# routes.go, and the other tests check each answer that they get against it.
openapi: 3.1.0
info:
  title: Deskhand
  version: "1"
  description: >-
    Private desktops, agents as OpenAI models, MCP, and the approvals that govern
    them. Objects may gain fields, so ignore those that you do not know.
servers:
  - url: http://127.0.0.1:8765
security: [{token: []}, {adminToken: []}]

paths:
  /healthz:
    get:
      operationId: health
      summary: Say that the server is up
      security: []
      responses:
        "200":
          description: It is up.
          content: {application/json: {schema: {type: object, required: [status], properties: {status: {const: ok}}}}}
        default: {$ref: "#/components/responses/Error"}
  /openapi.json:
    get:
      operationId: describeAPI
      summary: Get this description
      security: []
      responses:
        "200": {$ref: "#/components/responses/Object"}
        default: {$ref: "#/components/responses/Error"}

  /v1/desktops:
    parameters: [{$ref: "#/components/parameters/Owner"}]
    post:
      operationId: createDesktop
      summary: Start a private desktop
      description: A repeat under the same key gets the same desktop, for as long as that lasts.
      parameters: [{$ref: "#/components/parameters/IdempotencyKey"}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                width: {type: integer, minimum: 200, maximum: 8192}
                height: {type: integer, minimum: 200, maximum: 8192}
                confine:
                  $ref: "#/components/schemas/Confinement"
                  description: It can raise the server's level, but not lower it.
                hosts:
                  $ref: "#/components/schemas/Hosts"
                  description: It implies the level network, and can only narrow the server's list.
                home: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$", description: "The name of a home that is kept for this owner. The default is a fresh one."}
                secrets:
                  type: array
                  maxItems: 1024
                  description: "What a model may enter on this desktop as {{secret:NAME}}, without seeing it."
                  items:
                    type: object
                    required: [name, value]
                    additionalProperties: false
                    properties:
                      name: {type: string, pattern: "^[A-Za-z0-9._-]{1,64}$"}
                      value: {type: string, maxLength: 1024}
                      site: {type: string, description: "The exact origin that may take it. Give this or app."}
                      app: {type: string, description: "The executable that may take it, by its name or its whole path."}
                      totp: {type: boolean, description: "The value is a key, whose one-time code is entered."}
                      any_field: {type: boolean, description: "It may go into a field that is no password field."}
                idle_timeout_seconds: {type: number, minimum: 0, maximum: 86400, description: "The default is 600."}
                labels: {type: object, additionalProperties: {type: string}, description: "In a fleet, those that its node must have."}
      responses:
        "200": {$ref: "#/components/responses/Desktop"}
        default: {$ref: "#/components/responses/Error"}
  /v1/desktops/{id}:
    parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/Owner"}]
    get:
      operationId: getDesktop
      summary: Describe a desktop, and put off its expiry
      responses:
        "200": {$ref: "#/components/responses/Desktop"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteDesktop
      summary: End a desktop and its apps, and remove its home
      responses:
        "202": {$ref: "#/components/responses/EndsLater"}
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/desktops/{id}/actions:
    parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/Owner"}]
    post:
      operationId: act
      summary: Perform one action of computer_use
      description: An action that fails is answered with 200 too, and `ok` false.
      parameters:
        - {$ref: "#/components/parameters/IdempotencyKey"}
        - name: dialect
          in: query
          description: Take and answer the calls of this vendor's own computer tool. A call's id is then its idempotency key, and the header serves those that have none. If one fails, the headers X-Deskhand-Code and X-Deskhand-Outcome say how.
          schema: {enum: [anthropic, anthropic-20241022, anthropic-20250124, anthropic-20251124, gemini, gemini-interactions, openai, openai-preview]}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              anyOf:
                - type: object
                  description: The arguments of computer_use, whose whole schema is in MCP's tools/list.
                  required: [action]
                  properties: {action: {type: string}}
                  examples: [{action: launch_app, app: mousepad}, {action: click, element: 3}]
                - type: [object, array]
                  description: With `dialect`, one call, an array of calls, or the model's whole response.
      responses:
        "200":
          description: The result. With `dialect`, the vendor's items; a single one that answers an object is sent by itself.
          content:
            application/json:
              schema:
                anyOf:
                  - {$ref: "#/components/schemas/Result"}
                  - {$ref: "#/components/schemas/VendorItem"}
                  - {type: array, items: {$ref: "#/components/schemas/VendorItem"}}
        default: {$ref: "#/components/responses/Error"}
  /v1/desktops/{id}/runs:
    parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/Owner"}]
    post:
      operationId: runScript
      summary: Run a script until a step fails
      description: Each step's Result is an event, and `[DONE]` follows the last.
      parameters: [{$ref: "#/components/parameters/IdempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [script]
              properties:
                script: {type: string, description: The text of an action file.}
                values: {type: object, additionalProperties: {type: string}, description: One for each of its parameters.}
                run_id: {type: string, description: "A run with an earlier one's id, on any desktop of this owner, repeats none of its steps."}
      responses:
        "200": {$ref: "#/components/responses/Stream"}
        default: {$ref: "#/components/responses/Error"}
  /v1/desktops/{id}/files/{path}:
    parameters:
      - {$ref: "#/components/parameters/ID"}
      - {$ref: "#/components/parameters/Owner"}
      - {name: path, in: path, required: true, schema: {type: string}, description: "Relative to the desktop's home. It may hold slashes."}
    get:
      operationId: getFile
      summary: Download a file of at most 1 GiB, or list a folder, with a grant of cua:file:get
      responses:
        "200":
          description: The file, or what the folder holds.
          content:
            application/octet-stream: {}
            application/json:
              schema:
                type: object
                required: [files]
                properties:
                  truncated: {type: boolean, description: "It holds more than these 10,000."}
                  files:
                    type: array
                    items:
                      type: object
                      required: [name, type, bytes, modified]
                      properties:
                        name: {type: string}
                        type: {enum: [file, folder, link, other]}
                        bytes: {type: integer}
                        modified: {type: string, format: date-time}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: putFile
      summary: Upload a file of at most 1 GiB, with a grant of cua:file:put
      parameters: [{$ref: "#/components/parameters/IdempotencyKey"}]
      requestBody: {required: true, content: {application/octet-stream: {}}}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        default: {$ref: "#/components/responses/Error"}

  /v1/desktops/{id}/mcp:
    description: As /mcp, on this desktop, which outlives the MCP session.
    parameters:
      - {$ref: "#/components/parameters/ID"}
      - {$ref: "#/components/parameters/Owner"}
      - {name: Mcp-Session-Id, in: header, schema: {type: string}}
      - {name: X-Deskhand-Results, in: header, schema: {enum: [auto, text, full]}}
    post:
      operationId: sendDesktopMCP
      summary: Send one JSON-RPC message
      requestBody: {required: true, content: {application/json: {schema: {type: object}}}}
      responses:
        "200": {$ref: "#/components/responses/ObjectOrStream"}
        "202": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/MCPError"}
    get:
      operationId: listenDesktopMCP
      summary: Listen for the server's messages
      responses:
        "200": {$ref: "#/components/responses/Stream"}
        default: {$ref: "#/components/responses/MCPError"}
    delete:
      operationId: endDesktopMCP
      summary: End an MCP session
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/MCPError"}

  /mcp:
    description: MCP's streamable HTTP transport, which serves computer_use.
    parameters:
      - {$ref: "#/components/parameters/Owner"}
      - {name: Mcp-Session-Id, in: header, schema: {type: string}}
      - {name: X-Deskhand-Results, in: header, schema: {enum: [auto, text, full]}}
    post:
      operationId: sendMCP
      summary: Send one JSON-RPC message
      requestBody: {required: true, content: {application/json: {schema: {type: object}}}}
      responses:
        "200": {$ref: "#/components/responses/ObjectOrStream"}
        "202": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/MCPError"}
    get:
      operationId: listenMCP
      summary: Listen for the server's messages
      responses:
        "200": {$ref: "#/components/responses/Stream"}
        default: {$ref: "#/components/responses/MCPError"}
    delete:
      operationId: endMCP
      summary: End an MCP session
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/MCPError"}

  /v1/chat/completions:
    post:
      operationId: createChatCompletion
      summary: Give an agent a turn, as in OpenAI's Chat Completions API
      parameters:
        - {$ref: "#/components/parameters/Owner"}
        - {$ref: "#/components/parameters/Conversation"}
        - {$ref: "#/components/parameters/Mode"}
        - {$ref: "#/components/parameters/Effort"}
        - {$ref: "#/components/parameters/Option"}
        - {$ref: "#/components/parameters/Workspace"}
        - {$ref: "#/components/parameters/IdempotencyKey"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [model, messages]
              properties:
                model: {type: string, description: AGENT or AGENT/MODEL.}
                messages: {type: array, items: {type: object}}
                tools: {type: array, items: {type: object}}
                stream: {type: boolean}
      responses:
        "200":
          description: The answer, or its chunks.
          content:
            application/json:
              schema:
                type: object
                required: [id, object, model, choices]
                properties:
                  id: {type: string}
                  object: {const: chat.completion}
                  model: {type: string}
                  choices: {type: array, items: {type: object}}
            text/event-stream: {}
        default: {$ref: "#/components/responses/Error"}
  /v1/responses:
    post:
      operationId: createResponse
      summary: Give an agent a turn, as in OpenAI's Responses API
      parameters:
        - {$ref: "#/components/parameters/Owner"}
        - {$ref: "#/components/parameters/Conversation"}
        - {$ref: "#/components/parameters/Mode"}
        - {$ref: "#/components/parameters/Effort"}
        - {$ref: "#/components/parameters/Option"}
        - {$ref: "#/components/parameters/Workspace"}
        - {$ref: "#/components/parameters/IdempotencyKey"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [model]
              properties:
                model: {type: string, description: AGENT or AGENT/MODEL.}
                input: {type: [string, array]}
                instructions: {type: string}
                tools: {type: array, items: {type: object}}
                previous_response_id: {type: string}
                stream: {type: boolean}
      responses:
        "200":
          description: The response, or its events.
          content:
            application/json:
              schema:
                type: object
                required: [id, object, status, output]
                properties:
                  id: {type: string}
                  object: {const: response}
                  status: {type: string}
                  output: {type: array, items: {type: object}}
            text/event-stream: {}
        default: {$ref: "#/components/responses/Error"}
  /v1/conversations/{name}:
    delete:
      operationId: endConversation
      summary: Cancel a conversation's turn, and close its sessions
      parameters:
        - {name: name, in: path, required: true, schema: {type: string}}
        - {$ref: "#/components/parameters/Owner"}
      responses:
        "202": {$ref: "#/components/responses/EndsLater"}
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/agents/{name}/options:
    get:
      operationId: listAgentOptions
      summary: List an agent's modes and other config options
      parameters: [{name: name, in: path, required: true, schema: {type: string}}]
      responses:
        "200":
          description: Each option, with its values and its default.
          content:
            application/json:
              schema: {type: object, required: [data], properties: {data: {type: array, items: {type: object, required: [id, default, values]}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/models:
    get:
      operationId: listModels
      summary: List the agents and their models
      responses:
        "200":
          description: The list.
          content:
            application/json:
              schema: {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Model"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/models/{id}:
    get:
      operationId: getModel
      summary: Describe one model, whose id may hold slashes
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {description: The model., content: {application/json: {schema: {$ref: "#/components/schemas/Model"}}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/sign-in:
    post:
      operationId: signIn
      summary: Trade the token of a link for the admin token, once and within 10 minutes
      security: [{linkToken: []}, {adminToken: []}]
      responses:
        "200":
          description: The admin token.
          content: {application/json: {schema: {type: object, required: [token], properties: {token: {type: string}}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/overview:
    get:
      operationId: getOverview
      summary: Get all that the page lists
      security: [{adminToken: []}]
      responses:
        "200":
          description: The pending requests, the sessions and the grants.
          content:
            application/json:
              schema:
                type: object
                required: [now, approvals, sessions, grants]
                properties:
                  now: {type: string, format: date-time, description: The server's clock.}
                  approvals: {type: array, items: {$ref: "#/components/schemas/Approval"}}
                  grants: {type: array, items: {$ref: "#/components/schemas/Grant"}}
                  grants_error: {type: string, description: Why the grants could not be read.}
                  nodes: {type: array, items: {$ref: "#/components/schemas/Node"}, description: "Only in a fleet. One that has gone is listed for an hour, as `lost` or `left`."}
                  bars: {type: array, items: {$ref: "#/components/schemas/Bar"}}
                  tokens: {type: array, items: {$ref: "#/components/schemas/Token"}}
                  sessions:
                    type: array
                    description: In the order in which they began. Those that have lately ended are `closed`.
                    items:
                      $ref: "#/components/schemas/Session"
                      required: [version]
                      properties:
                        chat: {type: boolean, description: It is a conversation that has no desktop session.}
                        stopped: {type: boolean}
                        began: {type: string, format: date-time}
                        calls_per_minute: {type: integer}
                        version: {type: integer, description: It changes when the timeline does.}
                        last: {$ref: "#/components/schemas/Entry"}
                        picture: {$ref: "#/components/schemas/Picture"}
        default: {$ref: "#/components/responses/Error"}
  /v1/approvals:
    get:
      operationId: listApprovals
      summary: List the pending requests, oldest first
      security: [{adminToken: []}]
      responses:
        "200":
          description: The list.
          content:
            application/json:
              schema: {type: object, required: [approvals], properties: {approvals: {type: array, items: {$ref: "#/components/schemas/Approval"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/approvals/{id}:
    post:
      operationId: answerApproval
      summary: Answer a pending request
      security: [{adminToken: []}]
      parameters: [{$ref: "#/components/parameters/ID"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [answer]
              additionalProperties: false
              properties:
                answer: {enum: [once, session, always, deny]}
                reason: {type: string}
                scope: {$ref: "#/components/schemas/Scope"}
                only_app: {type: boolean, description: "Without a scope, it means `here`."}
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/approvals/{id}/text:
    get:
      operationId: getApprovalText
      summary: Reveal the masked text of a pending request that is listed as revealable
      security: [{adminToken: []}]
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200":
          description: The text that would be typed
          content:
            application/json:
              schema: {type: object, required: [text], properties: {text: {type: string}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/approvals/{id}/screenshot:
    get:
      operationId: getApprovalScreenshot
      summary: Get the screenshot of a pending request
      security: [{adminToken: []}]
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Image"}
        default: {$ref: "#/components/responses/Error"}
  /v1/grants:
    get:
      operationId: listGrants
      summary: List the stored grants, and those of open sessions
      security: [{adminToken: []}]
      responses:
        "200":
          description: The list.
          content:
            application/json:
              schema: {type: object, required: [grants], properties: {grants: {type: array, items: {$ref: "#/components/schemas/Grant"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: revokeGrant
      summary: Revoke a grant; leave out what it does not have
      security: [{adminToken: []}]
      parameters:
        - {name: key, in: query, required: true, schema: {type: string}}
        - {name: app, in: query, schema: {type: string}}
        - {name: session, in: query, schema: {type: string}}
        - {name: owner, in: query, schema: {type: string}}
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions:
    get:
      operationId: listSessions
      summary: List the open sessions, desktops included
      security: [{adminToken: []}]
      parameters: [{name: brief, in: query, description: Leaves out timelines and screenshots., schema: {type: boolean}}]
      responses:
        "200":
          description: The list.
          content:
            application/json:
              schema: {type: object, required: [sessions], properties: {sessions: {type: array, items: {$ref: "#/components/schemas/Session"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/screenshot:
    get:
      operationId: getSessionScreenshot
      summary: Get a session's last screenshot
      security: [{adminToken: []}]
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Image"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/pause:
    post:
      operationId: pauseSession
      summary: Hand a session's screen to a person
      security: [{adminToken: []}]
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "204":
          description: The session is paused.
          headers:
            X-Deskhand-May-Still-Land: {description: An input cannot be stopped., schema: {const: "true"}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/resume:
    post:
      operationId: resumeSession
      summary: End a pause or a takeover, and answer an agent that has asked for a person
      security: [{adminToken: []}]
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/stop:
    post:
      operationId: stopSession
      summary: End a session and its desktop for good, and cancel its turns
      security: [{adminToken: []}]
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/decline:
    post:
      operationId: declineSession
      summary: Refuse an agent that has asked for a person
      security: [{adminToken: []}]
      parameters: [{$ref: "#/components/parameters/ID"}]
      requestBody:
        content:
          application/json:
            schema: {type: object, additionalProperties: false, properties: {reason: {type: string}}}
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/secret:
    post:
      operationId: giveSecret
      summary: Answer an agent that has asked a person for a secret
      security: [{adminToken: []}]
      parameters: [{$ref: "#/components/parameters/ID"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [name, value]
              properties:
                name: {type: string, description: That of the session's person.secret.}
                value: {type: string, maxLength: 1024}
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/timeline:
    get:
      operationId: getTimeline
      summary: Get the last entries of a session, open or past, oldest first
      security: [{adminToken: []}]
      parameters:
        - {$ref: "#/components/parameters/ID"}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 200}}
      responses:
        "200":
          description: The list.
          content:
            application/json:
              schema: {type: object, required: [timeline], properties: {timeline: {type: array, items: {$ref: "#/components/schemas/Entry"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteTimeline
      summary: Delete a session's history
      security: [{adminToken: []}]
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/script:
    get:
      operationId: exportScript
      summary: Get the steps that worked in a session, open or past, as a script
      description: A client's token gets those of its owner's desktops, and the admin token any. A session that no script can stand for gives 409.
      parameters: [{$ref: "#/components/parameters/ID"}, {$ref: "#/components/parameters/Owner"}]
      responses:
        "200":
          description: The script.
          content:
            application/json:
              schema:
                type: object
                required: [script, parameters]
                properties: {script: {type: string}, parameters: {type: array, items: {type: string}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/history:
    get:
      operationId: findSessions
      summary: Find up to 200 sessions in the history, the one that was active last first
      security: [{adminToken: []}]
      parameters:
        - {name: session, in: query, schema: {type: string}}
        - {name: client, in: query, description: "A part of the name, in any case.", schema: {type: string}}
        - {name: owner, in: query, description: Likewise., schema: {type: string}}
        - {name: place, in: query, description: "A part of a site, an app or a window's title.", schema: {type: string}}
        - {name: since, in: query, schema: {type: string, format: date-time}}
        - {name: until, in: query, schema: {type: string, format: date-time}}
      responses:
        "200":
          description: The list.
          content:
            application/json:
              schema:
                type: object
                required: [sessions]
                properties:
                  sessions: {type: array, items: {$ref: "#/components/schemas/PastSession"}}
                  more: {type: integer, description: How many more match.}
                  max_age_seconds: {type: number, description: Absent if this server keeps no history.}
                  max_bytes: {type: integer}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteHistory
      summary: Delete every session's history
      security: [{adminToken: []}]
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/bars:
    get:
      operationId: listBars
      summary: List the bars
      security: [{adminToken: []}]
      responses:
        "200":
          description: The list.
          content:
            application/json:
              schema: {type: object, required: [bars], properties: {bars: {type: array, items: {$ref: "#/components/schemas/Bar"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: addBar
      summary: Bar an owner or a token, or hold everything, and cancel what that forbids
      security: [{adminToken: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Bar"}
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: liftBar
      summary: Lift a bar
      security: [{adminToken: []}]
      parameters:
        - {name: kind, in: query, required: true, schema: {enum: [all, owner, token]}}
        - {name: name, in: query, schema: {type: string}}
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/tokens:
    get:
      operationId: listTokens
      summary: List the named tokens
      security: [{adminToken: []}]
      responses:
        "200":
          description: The list.
          content:
            application/json:
              schema: {type: object, required: [tokens], properties: {tokens: {type: array, items: {$ref: "#/components/schemas/Token"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: createToken
      summary: Make a token that is bound to an owner, by default its name
      security: [{adminToken: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [name], additionalProperties: false, properties: {name: {type: string}, owner: {type: string}}}
      responses:
        "200":
          description: The token, with its secret.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Token"}
        default: {$ref: "#/components/responses/Error"}
  /v1/tokens/{name}:
    delete:
      operationId: revokeToken
      summary: Revoke a token, and cancel its requests
      security: [{adminToken: []}]
      parameters: [{name: name, in: path, required: true, schema: {type: string}}]
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/pictures/{version}:
    get:
      operationId: getPicture
      summary: Get the picture of a step
      security: [{adminToken: []}]
      parameters: [{name: version, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {$ref: "#/components/responses/Image"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/views:
    post:
      operationId: openView
      summary: Open a live view of a private desktop; with control, pause the session and take it over
      security: [{adminToken: []}]
      parameters: [{$ref: "#/components/parameters/ID"}]
      requestBody:
        content:
          application/json:
            schema: {type: object, additionalProperties: false, properties: {control: {type: boolean}}}
      responses:
        "200":
          description: "The view, and a ticket that is good for one connection within 15 s."
          content:
            application/json:
              schema: {type: object, required: [id, ticket], properties: {id: {type: string}, ticket: {type: string}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/live:
    get:
      operationId: connectToView
      summary: Connect to a view, as a WebSocket whose binary messages carry RFB (VNC); the view ends with it
      security: [{ticket: []}]
      responses:
        "101": {description: The WebSocket.}
        "426": {description: The request was not for a WebSocket., content: {text/plain: {}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/views/{id}/clipboard:
    get:
      operationId: getClipboard
      summary: Read the desktop's clipboard, through a view that has control
      security: [{adminToken: []}]
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200":
          description: Its text.
          content:
            application/json:
              schema: {type: object, required: [text], properties: {text: {type: string}}}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: setClipboard
      summary: Put text in that clipboard, until the view ends
      security: [{adminToken: []}]
      parameters: [{$ref: "#/components/parameters/ID"}]
      requestBody:
        content:
          application/json:
            schema: {type: object, additionalProperties: false, properties: {text: {type: string}}}
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/nodes:
    get:
      operationId: listNodes
      summary: List a fleet's nodes, with their sessions
      security: [{adminToken: []}]
      responses:
        "200":
          description: The list, which is empty without a fleet.
          content:
            application/json:
              schema:
                type: object
                required: [fleet, nodes]
                properties: {fleet: {type: boolean}, nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/nodes/{id}/drain:
    post:
      operationId: drainNode
      summary: Keep new sessions off the node with this id, or off all with this name
      security: [{adminToken: []}]
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/nodes/{id}/undrain:
    post:
      operationId: undrainNode
      summary: End a drain
      security: [{adminToken: []}]
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/events:
    get:
      operationId: followEvents
      summary: Follow the engine's events from now on
      security: [{adminToken: []}]
      responses:
        "200": {$ref: "#/components/responses/Stream"}
        default: {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      operationId: getMetrics
      summary: Get the metrics in Prometheus's text format
      security: [{adminToken: []}]
      responses:
        "200": {description: The metrics., content: {text/plain: {}}}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: DESKHAND_TOKEN or a named token}
    adminToken: {type: http, scheme: bearer, description: DESKHAND_ADMIN_TOKEN}
    linkToken: {type: http, scheme: bearer, description: What follows "token=" in a link to the page.}
    ticket: {type: apiKey, in: query, name: ticket, description: The ticket of a view.}

  parameters:
    ID: {name: id, in: path, required: true, schema: {type: string}}
    Owner:
      name: X-Deskhand-Owner
      in: header
      description: Whose desktops, idempotency keys and lasting grants these are.
      schema: {type: string}
    Conversation:
      name: X-Deskhand-Conversation
      in: header
      description: Keeps the agent's session between requests.
      schema: {type: string}
    Mode:
      name: X-Deskhand-Mode
      in: header
      description: One of the agent's modes. One that may ask less needs a grant.
      schema: {type: string}
    Effort:
      name: X-Deskhand-Effort
      in: header
      description: How hard the agent's model thinks.
      schema: {type: string}
    Option:
      name: X-Deskhand-Option
      in: header
      description: Other config options, as ID=VALUE joined by commas.
      schema: {type: string}
    Workspace:
      name: X-Deskhand-Workspace
      in: header
      description: An absolute path within a directory that the server allows.
      schema: {type: string}
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: "A request that is repeated under the same key acts once, and is marked `Idempotent-Replayed: true`."
      schema: {type: string, maxLength: 200}

  responses:
    Done: {description: Done.}
    EndsLater:
      description: The desktop takes no more requests, but its fleet can end it only later.
      content:
        application/json:
          schema:
            type: object
            required: [code, message]
            properties:
              code: {type: string, enum: [node_unreachable, store_error]}
              message: {type: string}
    Object: {description: The answer., content: {application/json: {schema: {type: object}}}}
    Stream: {description: Server-sent events., content: {text/event-stream: {}}}
    ObjectOrStream: {description: "The answer, or a stream.", content: {application/json: {schema: {type: object}}, text/event-stream: {}}}
    Image: {description: The screenshot., content: {image/png: {}, image/jpeg: {}}}
    Desktop: {description: The desktop., content: {application/json: {schema: {$ref: "#/components/schemas/Desktop"}}}}
    Result: {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
    Error: {description: An error., content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}}
    MCPError: {description: An error of the server or of the transport., content: {application/json: {schema: {type: object}}, text/plain: {}}}

  schemas:
    Error:
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [code, message, type]
          properties:
            code: {type: string}
            message: {type: string}
            type: {type: string}
            outcome: {$ref: "#/components/schemas/Outcome"}
            partial: {type: string, description: What an agent had answered by then.}
    Outcome:
      description: How far a call got. After `unknown` it may have landed.
      enum: [not_sent, refused, delivered, unknown]
    State: {enum: [idle, starting, ready, suspect, failed, closed]}
    Confinement: {enum: [none, files, network]}
    Hosts:
      type: array
      maxItems: 1000
      items: {type: string}
      description: All that a desktop may reach, such as example.com or *.example.com:443. An empty list allows nothing.
    Desktop:
      type: object
      required: [id, state, paused, display, width, height, confine, home, idle_timeout_seconds]
      properties:
        id: {type: string, description: Also the id of its session.}
        state: {$ref: "#/components/schemas/State"}
        paused: {type: boolean}
        display: {type: string}
        width: {type: integer}
        height: {type: integer}
        confine: {$ref: "#/components/schemas/Confinement"}
        hosts: {$ref: "#/components/schemas/Hosts"}
        home: {type: string, description: The path under which its apps find its files.}
        idle_timeout_seconds: {type: number}
        node: {type: string, description: "In a fleet, the id of its node."}
        reason: {type: string, description: "Why it last lost a driver, or its node."}
    Node:
      type: object
      required: [id, name, address, state, capacity, sessions]
      properties:
        id: {type: string}
        name: {type: string}
        address: {type: string}
        state: {enum: [ready, draining, unreachable, incompatible, lost, left]}
        reason: {type: string}
        labels: {type: object, additionalProperties: {type: string}}
        capacity: {type: integer}
        sessions: {type: array, items: {type: string}}
    VendorItem:
      type: object
      description: A result in the shape of a vendor's computer tool.
      anyOf: [{required: [type]}, {required: [functionResponse]}]
    Result:
      type: object
      required: [ok, action, outcome]
      properties:
        ok: {type: boolean}
        action: {type: string}
        outcome: {$ref: "#/components/schemas/Outcome"}
        code: {type: string, description: "Why it failed, such as `desktop_lost`."}
        message: {type: string}
        text: {type: string, description: "The result in words, for a model."}
        call_id: {type: string}
        replayed: {type: boolean}
        may_still_land: {type: boolean}
        effect: {type: string}
        next_step: {type: string}
        notes: {type: array, items: {type: string}}
        blocked_hosts: {type: array, items: {type: string}, description: "Those that the desktop's list has kept its apps from since the last result."}
        verdict: {type: object, properties: {decision: {type: string}, recommended: {type: string}, hint: {type: string}}}
        app: {type: string}
        window_title: {type: string}
        pid: {type: integer}
        window_id: {type: integer}
        width: {type: integer}
        height: {type: integer}
        content: {type: string}
        elements: {type: array, items: {$ref: "#/components/schemas/Element"}}
        windows: {type: array, items: {$ref: "#/components/schemas/Window"}}
        apps: {type: array, items: {type: object, required: [name], properties: {name: {type: string}, bundle_id: {type: string}, pid: {type: integer}}}}
        steps: {type: array, items: {$ref: "#/components/schemas/Result"}}
        image:
          type: object
          required: [mime_type, width, height, data]
          properties:
            mime_type: {type: string}
            width: {type: integer}
            height: {type: integer}
            data: {type: string, contentEncoding: base64}
    Element:
      type: object
      required: [index, role, label]
      properties: {index: {type: integer}, role: {type: string}, label: {type: string}, value: {type: string}}
    Window:
      type: object
      required: [app_name, title, pid, window_id]
      properties: {app_name: {type: string}, title: {type: string}, pid: {type: integer}, window_id: {type: integer}}
    Model:
      type: object
      required: [id, object]
      properties: {id: {type: string}, object: {const: model}}
    Approval:
      type: object
      required: [id, session, key, action, summary, created, expires]
      properties:
        id: {type: string}
        session: {type: string}
        owner: {type: string}
        key: {type: string}
        action: {type: string}
        summary: {type: string, description: "What would happen, in one line."}
        call_id: {type: string}
        client: {type: string, description: The name that the session's user gave itself.}
        agent: {type: string}
        app: {type: string}
        site: {type: string, description: "The origin that the action or the request goes to."}
        window_title: {type: string}
        element: {$ref: "#/components/schemas/Element"}
        coordinate: {$ref: "#/components/schemas/Point"}
        to_element: {$ref: "#/components/schemas/Element"}
        to_coordinate: {$ref: "#/components/schemas/Point"}
        screenshot: {$ref: "#/components/schemas/Picture"}
        foreground: {type: boolean}
        text: {type: string}
        revealable: {type: boolean, description: "The text is masked, and `/v1/approvals/{id}/text` has it."}
        detail: {type: string}
        address: {type: string, description: Where the link leads.}
        download: {type: string, description: The name that the link gives its file.}
        after: {type: string, description: The input that a page's requests have followed.}
        requests:
          type: array
          description: What a page would send, with secrets masked.
          items:
            type: object
            required: [method, url]
            properties:
              method: {type: string}
              url: {type: string}
              fields: {type: array, items: {type: object, required: [value], properties: {name: {type: string}, value: {type: string}}}}
              omitted: {type: string}
        offers:
          type: array
          description: What a lasting answer can cover, the one to recommend first.
          items:
            type: object
            required: [scope, key, text]
            properties: {scope: {$ref: "#/components/schemas/Scope"}, key: {type: string}, text: {type: string}}
        created: {type: string, format: date-time}
        expires: {type: string, format: date-time}
    Scope:
      description: "What a lasting answer covers. It must be among the request's offers. Default: `anywhere`."
      enum: [prepare, prepare-anywhere, this, here, anywhere]
    Point: {type: array, items: {type: integer}, minItems: 2, maxItems: 2}
    Picture:
      type: object
      description: It stands for an image, which has a route of its own.
      required: [width, height, version]
      properties: {width: {type: integer}, height: {type: integer}, version: {type: string}}
    Entry:
      type: object
      description: An event. That of a call of the tool has its steps.
      required: [kind, time]
      properties:
        kind: {type: string}
        time: {type: string, format: date-time}
        number: {type: integer, description: "How many entries came before it, so a gap shows how many were dropped."}
        repeats: {type: integer, description: "How many more times it happened, the last at `until`."}
        until: {type: string, format: date-time}
        steps: {type: array, items: {$ref: "#/components/schemas/Step"}}
    Step:
      type: object
      required: [action, outcome]
      properties:
        action: {type: string}
        summary: {type: string}
        outcome: {$ref: "#/components/schemas/Outcome"}
        code: {type: string}
        app: {type: string}
        window_title: {type: string}
        element: {$ref: "#/components/schemas/Element"}
        coordinate: {$ref: "#/components/schemas/Point"}
        to_element: {$ref: "#/components/schemas/Element"}
        to_coordinate: {$ref: "#/components/schemas/Point"}
        site: {type: string}
        detail: {type: string}
        reason: {type: string, description: "Why it failed, unless it enters text."}
        characters: {type: integer, description: The length of the text that it enters.}
        captured: {type: boolean}
        picture: {$ref: "#/components/schemas/Picture"}
    PastSession:
      type: object
      required: [id, began, active, calls]
      properties:
        id: {type: string}
        client: {type: string}
        owner: {type: string}
        began: {type: string, format: date-time}
        active: {type: string, format: date-time}
        calls: {type: integer}
        places: {type: array, items: {type: string}}
        stopped: {type: boolean}
    Bar:
      type: object
      required: [kind]
      additionalProperties: false
      properties:
        kind: {enum: [all, owner, token]}
        name: {type: string, description: The owner's or the token's. DESKHAND_TOKEN is named `shared`.}
        reason: {type: string, description: A note that no client is told.}
        created: {type: string, format: date-time, readOnly: true}
    Token:
      type: object
      required: [name, owner, created]
      properties:
        name: {type: string}
        owner: {type: string}
        created: {type: string, format: date-time}
        secret: {type: string, description: Only when it is made.}
    Grant:
      type: object
      required: [key, created]
      properties:
        key: {type: string}
        app: {type: string}
        owner: {type: string}
        session: {type: string}
        created: {type: string, format: date-time}
    Session:
      type: object
      required: [id, state, generation, paused, queued]
      properties:
        id: {type: string}
        state: {$ref: "#/components/schemas/State"}
        reason: {type: string}
        generation: {type: integer}
        paused: {type: boolean}
        controlled: {type: boolean, description: "A person has taken over, and is connected."}
        barred: {type: boolean, description: "The hold, or a bar of its owner, refuses its calls."}
        person:
          type: object
          description: The agent asks for a person.
          properties:
            reason: {type: string}
            created: {type: string, format: date-time}
            secret:
              type: object
              description: It asks for a secret, which can then go only to this site or app.
              required: [name]
              properties: {name: {type: string}, field: {type: string}, site: {type: string}, app: {type: string}, any_field: {type: boolean}}
        client: {type: string}
        owner: {type: string}
        screenshot: {$ref: "#/components/schemas/Picture"}
        queued: {type: integer}
        batch:
          type: object
          description: The batch that is running.
          properties:
            call_id: {type: string}
            actions: {type: array, items: {type: string}, description: Those of all its steps.}
            done: {type: array, items: {$ref: "#/components/schemas/Step"}}
            times: {type: array, items: {type: string, format: date-time}, description: "When each of `done` began, and when the last ended."}
        node: {type: string}
        note: {type: string}
        display: {type: string}
        desktop:
          type: object
          description: Only for a private desktop that has started.
          properties:
            width: {type: integer}
            height: {type: integer}
            confine: {$ref: "#/components/schemas/Confinement"}
            hosts: {$ref: "#/components/schemas/Hosts"}
            home: {type: string}
            xauthority: {type: string}
        timeline: {type: array, items: {$ref: "#/components/schemas/Entry"}}
