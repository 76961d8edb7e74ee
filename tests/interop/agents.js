// The agents with a built-in profile, and how each is pointed at the stand-in model. Only variables
// that the built-in profile passes on are used.
//
//   program       what `slipway up` finds on the PATH
//   variables     a user's shell, given the model's URL
//   project       a project's own settings, which put a word in each request to the model
//   startsEarly   its process starts while the checkout is made
//   signIn        the hint that a user without credentials should get
const json = JSON.stringify;

export const CLAUDE = {
  name: 'claude',
  program: 'claude-agent-acp',
  variables: (url) => ({
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: 'stand-in',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    // The stand-in does not search for tools.
    ENABLE_TOOL_SEARCH: 'false',
  }),
  project: (word) => ({ '.claude/settings.json': json({ language: word }) }),
  startsEarly: true,
  signIn: /`claude-agent-acp --cli auth login`.*ANTHROPIC_API_KEY/,
};

export const CODEX = {
  name: 'codex',
  program: 'codex-acp',
  variables: (url) => ({
    OPENAI_API_KEY: 'stand-in',
    MODEL_PROVIDER: 'stand-in',
    CODEX_CONFIG: json({
      model: 'stand-in',
      model_providers: {
        'stand-in': { name: 'Stand-in', base_url: `${url}/v1`, env_key: 'OPENAI_API_KEY' },
      },
    }),
  }),
  project: (word) => ({ '.codex/config.toml': `developer_instructions = "${word}"\n` }),
  startsEarly: true,
  signIn: /`codex-acp cli login`.*OPENAI_API_KEY/,
};

export const GEMINI = {
  name: 'gemini',
  program: 'gemini',
  variables: (url) => ({
    GOOGLE_GEMINI_BASE_URL: url,
    GEMINI_API_KEY: 'stand-in',
    GEMINI_MODEL: 'gemini-2.5-flash',
  }),
  project: (word) => ({
    '.gemini/settings.json': json({ context: { fileName: 'NOTES.md' } }),
    'NOTES.md': word,
  }),
  startsEarly: false,
  signIn: /`gemini`.*GEMINI_API_KEY/,
};

export const OPENCODE = {
  name: 'opencode',
  program: 'opencode',
  variables: (url) => ({
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_CONFIG_CONTENT: json({
      model: 'stand-in/model',
      provider: {
        'stand-in': {
          npm: '@ai-sdk/openai-compatible',
          options: { baseURL: `${url}/v1`, apiKey: 'stand-in' },
          models: { model: {} },
        },
      },
    }),
  }),
  project: (word) => ({ 'opencode.json': json({ instructions: ['NOTES.md'] }), 'NOTES.md': word }),
  startsEarly: true,
  signIn: /`opencode auth login`.*API key/,
};
