# diffmut init wrote this file, and replaces it. Delete this line to keep your own edits.
- insert:
    - id: diffmut-gate
      name: "@deepseek-ai/dsh-hooks-claude-code"
      config:
        configPath: HOOKS_FILE
    - id: diffmut-tools
      name: "@deepseek-ai/dsh-mcp-client"
      config:
        serverName: diffmut
        transport: stdio
        command: diffmut
        args: [mcp]
        toolCallTimeoutMs: 600000
