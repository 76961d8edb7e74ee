/**
 * The outcome of a run. Only test cases count as passed, and each once, however many builds it ran
 * on. A check that fails counts as failed, so that no failing run ends with "0 failed".
 */
export class Tally {
  #passed = new Set();
  #failed = new Set();

  record(name, ok) {
    (ok ? this.#passed : this.#failed).add(name);
  }

  /** Takes the {ok, output} of a check that is no test case. */
  check(name, { ok, output }) {
    if (!ok) {
      console.log(`FAIL ${name}\n${output}`);
      this.#failed.add(name);
    }
    return ok;
  }

  /** Takes a test program's {ok, output} and its cases, each {name, ok}. */
  recordProgram(name, cases, { ok, output, seconds }, buildDir) {
    const seen = new Map();
    for (const one of cases) {
      seen.set(one.name, (seen.get(one.name) ?? 0) + 1);
      const repetition = seen.get(one.name) > 1 ? ` (${seen.get(one.name)})` : '';
      this.record(`${name}: ${one.name}${repetition}`, one.ok);
    }
    const casesPassed = cases.every((one) => one.ok);
    if (casesPassed && !(ok && cases.length > 0)) {
      this.record(`${name}: ${ok ? 'ran no test' : 'failed outside its tests'}`, false);
    }
    const passed = ok && casesPassed && cases.length > 0;
    console.log(
      passed
        ? `ok   ${name} on ${buildDir} (${cases.length} in ${seconds} s)`
        : `FAIL ${name} on ${buildDir}\n${output}`,
    );
  }

  /** Prints the last lines, and returns the exit status. */
  conclude() {
    const passed = [...this.#passed].filter((name) => !this.#failed.has(name));
    this.#failed.forEach((name) => console.log(`failed: ${name}`));
    console.log(`${passed.length} passed, ${this.#failed.size} failed`);
    return this.#failed.size > 0 ? 1 : 0;
  }
}
