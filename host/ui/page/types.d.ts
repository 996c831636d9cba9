// The shapes of the API, as the Go types of the same names send them.

interface State {
  version: string;
  path: string;
  error?: string;
  readOnly?: string;
  revision: string;
  servers: Row[];
  findings: Finding[];
  transports: string[];
  sandbox: string;
}

interface Row {
  name: string;
  label: string;
  revision: string;
  enabled: boolean;
  transport: string;
  launch: string;
  oauth: boolean;
  auth?: string;
  login?: string;
  filter: { include?: string[]; exclude?: string[] };
  connectTimeout: number;
  requestTimeout: number;
  findings: Finding[];
  commands: string[];
}

interface Finding {
  level: "error" | "warning" | "info";
  message: string;
  evidence?: string[];
  fix?: string;
  repair?: string;
}

interface Probed {
  server: string;
  revision: string;
  ok: boolean;
  summary: string;
  findings: Finding[];
}

interface FilledForm {
  server: string;
  revision: string;
  form: Record<string, string | boolean>;
}

interface Tool {
  name: string;
  label: string;
  description: string;
  allowed: boolean;
  barrier?: string;
  readOnly?: boolean;
  destructive?: boolean;
  appOnly?: boolean;
  hasApp?: boolean;
  added?: boolean;
  parameters: Parameter[];
}

interface Parameter {
  name: string;
  description: string;
  required: boolean;
  types: string[];
  choices: string[];
  default: string;
}

interface RunEvent {
  progress?: string;
  result?: Result;
  app?: AppOpening;
  appError?: string;
}

interface Result {
  isError: boolean;
  milliseconds: number;
  blocks: Block[];
  structured?: string;
}

interface Block {
  text?: string;
  data?: string;
  type?: string;
  uri?: string;
}

interface AppOpening {
  view: string;
  url: string;
  html: string;
  milliseconds: number;
  version: string;
  tool: object;
  arguments: object;
  result: object;
}

interface Section {
  text: string;
  revision: string;
}

interface Problem {
  line: number;
  message: string;
}

interface Outcome {
  gateway: string;
  live: boolean;
  restart: boolean;
  path?: string;
  changes?: { action: "add" | "update" | "resend" | "remove"; name: string }[];
  consent?: string;
}

/** One screen of the page. It is told of each new state, and of being left. */
interface View {
  element: HTMLElement;
  update(): void;
  leave?(): void;
}

type Child = Node | string | false | null | undefined;
