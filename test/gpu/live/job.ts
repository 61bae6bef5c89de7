// A running live.cu, on a GPU or on the fake driver, and what scenes do with it. Every wait here has a limit.
import assert from 'node:assert/strict';
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';

const LIMIT_MS = 20_000;

export async function until<Value>(
  what: string | (() => string),
  get: () => Value | Promise<Value>,
  limitMs = LIMIT_MS,
) {
  for (const start = performance.now(); ; await setTimeout(5)) {
    const value = await get();
    if (value) return value;
    assert.ok(performance.now() - start < limitMs, `Gave up waiting for ${typeof what === 'string' ? what : what()}`);
  }
}

export interface JobOptions {
  /** Gives it a process group and session of its own, as a terminal's command has. */
  detached?: boolean;
}

/** Any process of a test, with its output. */
export class Job {
  readonly child: ChildProcessWithoutNullStreams;
  readonly lines: string[] = [];
  stderr = '';
  status: number | string | undefined;
  /** The CUDA process, where that is not the child itself. */
  pid: number;
  #answersTaken = 0;

  constructor([program = '', ...args]: string[], env: NodeJS.ProcessEnv = {}, options: JobOptions = {}) {
    this.child = spawn(program, args, { ...options, env: { ...process.env, ...env } });
    this.pid = this.child.pid as number;
    let partial = '';
    this.child.stdout.setEncoding('utf8').on('data', (text: string) => {
      const pieces = (partial + text).split('\n');
      partial = pieces.pop() ?? '';
      this.lines.push(...pieces);
    });
    this.child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.stderr += text;
    });
    this.child.stdin.on('error', () => {});
    this.child.on('close', (code, signal) => {
      this.status = signal ?? code ?? undefined;
    });
  }

  /** For a failure's message. */
  describe(): string {
    const state = `status ${this.status}, last lines ${JSON.stringify(this.lines.slice(-3))}, stderr: ${this.stderr}`;
    return `${this.child.spawnargs.join(' ')} (${state}; threads: ${this.threads('wchan').join(', ')})`;
  }

  threads(detail?: string): string[] {
    try {
      const read = (id: string, file: string) => readFileSync(`/proc/${this.pid}/task/${id}/${file}`, 'utf8').trim();
      return readdirSync(`/proc/${this.pid}/task`).map(
        (id) => read(id, 'comm') + (detail ? `@${read(id, detail)}` : ''),
      );
    } catch {
      return [];
    }
  }

  /** Mappings and threads of the agent's that a detach must leave none of. */
  leftovers(): string[] {
    const rings = readFileSync(`/proc/${this.pid}/maps`, 'utf8').match(/memfd:symscope\S*/g) ?? [];
    return [...rings, ...this.threads().filter((name) => name.startsWith('symscope'))];
  }

  send(command: string): void {
    this.child.stdin.write(`${command}\n`);
  }

  get hasAnswer(): boolean {
    return this.lines.length > this.#answersTaken;
  }

  async answer(limitMs = LIMIT_MS): Promise<string> {
    await until(
      () => `an answer from ${this.describe()}`,
      () => this.hasAnswer || this.status !== undefined,
      limitMs,
    );
    assert.ok(this.hasAnswer, `It ended: ${this.describe()}`);
    return this.lines[this.#answersTaken++] as string;
  }

  /** Gives the last answer. */
  async ask(...commands: string[]): Promise<string> {
    let answer = '';
    for (const command of commands) {
      this.send(command);
      answer = await this.answer();
    }
    return answer;
  }

  async ended(): Promise<number | string | undefined> {
    await until(
      () => `the end of ${this.describe()}`,
      () => this.status !== undefined,
    );
    return this.status;
  }

  /** Ends its input, upon which live.cu checks the GPU against its own counts. Gives its last line. */
  async finish(): Promise<string | undefined> {
    this.child.stdin.end();
    assert.equal(await this.ended(), 0, this.describe());
    return this.lines.at(-1);
  }

  kill(): void {
    if (this.status !== undefined) return;
    this.child.kill('SIGKILL');
    try {
      process.kill(this.pid, 'SIGKILL');
    } catch {
      // It has ended already.
    }
  }
}
