import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

import { matches, waitFor } from './wait.js';

const GRACE_AT_EXIT_MS = 15_000;

const runningPrograms = new Set();

function readProc(pid, name) {
  try {
    return fs.readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return undefined;
  }
}

/** The fields of /proc/PID/stat from the state on, or nothing if the process is gone. */
export function statFields(pid) {
  const stat = readProc(pid, 'stat');
  return stat?.slice(stat.lastIndexOf(')') + 2).split(' ');
}

/** A zombie counts as dead. */
export function isAlive(pid) {
  const state = statFields(pid)?.[0];
  return state !== undefined && state !== 'Z' && state !== 'X';
}

/** The living direct children of a process, each as {pid, name, argv}. */
export function childrenOf(parent) {
  const listed = readProc(parent, `task/${parent}/children`);
  const candidates = listed?.split(' ') ?? fs.readdirSync('/proc');
  return candidates
    .filter((pid) => /^\d+$/.test(pid) && Number(statFields(pid)?.[1]) === parent && isAlive(pid))
    .map((pid) => {
      const argv = (readProc(pid, 'cmdline') ?? '').split('\0').slice(0, -1);
      return { pid: Number(pid), name: path.basename(argv[0] ?? ''), argv };
    });
}

/** A child process whose output is collected. It does not outlive the test file. */
export class Program {
  stdout = '';
  stderr = '';
  /** Both streams, in order of arrival. */
  output = '';
  /** {status, signal} once the process has exited. */
  exit;
  #child;
  #closed = false;

  /** With `input`, stdin gets that text and ends; without it, stdin stays open for `write`. */
  constructor(command, args, { input, ...spawnOptions } = {}) {
    this.title = [path.basename(command), ...args].join(' ');
    this.#child = spawn(command, args, spawnOptions);
    this.pid = this.#child.pid;
    runningPrograms.add(this);
    for (const stream of ['stdout', 'stderr']) {
      this.#child[stream].setEncoding('utf8').on('data', (text) => this.#collect(stream, text));
    }
    this.#child.on('error', (error) => this.#collect('stderr', `${error.message}\n`));
    this.#child.on('exit', (status, signal) => this.#exited(status, signal));
    this.#child.on('close', (status, signal) => {
      this.#exited(status, signal);
      this.#closed = true;
    });
    // A program may exit without reading its input.
    this.#child.stdin.on('error', () => {});
    if (input !== undefined) {
      this.#child.stdin.end(input);
    }
    // Older versions of node:test run a file's `after` hooks only once nothing else is pending.
    for (const handle of [this.#child, ...this.#child.stdio]) {
      handle.unref();
    }
  }

  #collect(stream, text) {
    this[stream] += text;
    this.output += text;
  }

  #exited(status, signal) {
    this.exit = { status, signal };
    runningPrograms.delete(this);
  }

  write(text) {
    this.#child.stdin.write(text);
  }

  signal(name) {
    this.#child.kill(name);
  }

  /** Waits until either stream has shown a RegExp, and returns the match. */
  waitForOutput(pattern, options) {
    const probe = () => {
      if (this.#closed && !matches(this.output, pattern)) {
        throw new Error(`${this.title} ended without printing ${pattern}:\n${this.output}`);
      }
      return this.output.match(pattern);
    };
    const explain = () => this.output;
    return waitFor(`${this.title} to print ${pattern}`, probe, { explain, ...options });
  }

  /** Waits for the end, and returns {status, signal, stdout, stderr, output}. */
  async finished(options) {
    const explain = () => this.output;
    await waitFor(`${this.title} to end`, () => this.#closed, { explain, ...options });
    return { ...this.exit, stdout: this.stdout, stderr: this.stderr, output: this.output };
  }
}

/** Runs a program to its end, whatever its status. */
export function run(command, args, { timeoutMs, ...options } = {}) {
  return new Program(command, args, { input: '', ...options }).finished({ timeoutMs });
}

/** Runs a program that must succeed, and returns its stdout. */
export async function outputOf(command, args, options) {
  const result = await run(command, args, options);
  if (result.status !== 0) {
    const ending = result.signal ?? `status ${result.status}`;
    throw new Error(`${command} ${args.join(' ')} ended with ${ending}:\n${result.output}`);
  }
  return result.stdout;
}

// There is no event loop at exit, so this blocks.
function endRunningPrograms() {
  const programs = [...runningPrograms];
  const deadline = Date.now() + GRACE_AT_EXIT_MS;
  programs.forEach((running) => running.signal('SIGTERM'));
  while (programs.some((running) => isAlive(running.pid)) && Date.now() < deadline) {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
  }
  programs.forEach((running) => running.signal('SIGKILL'));
}

process.prependListener('exit', endRunningPrograms);
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.on(signal, () => process.exit(1));
}
