import { stripVTControlCharacters } from 'node:util';

const KEPT_CHARACTERS = 100_000;

/** The end of a program's output, as a terminal would have left it. */
export class ProgramOutput {
  #raw = '';
  #truncated = false;

  append(text: string): void {
    this.#raw += text;
    if (this.#raw.length <= 2 * KEPT_CHARACTERS) return;
    this.#raw = this.#raw.slice(-KEPT_CHARACTERS);
    this.#truncated = true;
  }

  read(): { text: string; truncated: boolean } {
    // A progress bar redraws its line after a carriage return; only its last state is wanted.
    const lines = stripVTControlCharacters(this.#raw)
      .split('\n')
      .map((line) => line.split('\r').findLast((part) => part !== '') ?? '');
    return { text: lines.join('\n'), truncated: this.#truncated };
  }
}
