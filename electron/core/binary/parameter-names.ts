// nvcc drops the names of a plain kernel's parameters from host debug information, so they are read from its source line.
import { readFile, stat } from 'node:fs/promises';
import type { RawKernelDeclaration } from './native.ts';

const MAX_SOURCE_BYTES = 16 * 2 ** 20;
/** How far the declaration may reach from the line with the kernel's name. */
const MAX_DECLARATION_LINES = 200;
const TYPE_WORDS =
  /^(bool|char|short|int|long|float|double|signed|unsigned|const|volatile|struct|class|enum|union|__restrict|__restrict__|__grid_constant__)$/;

/** The text of each parameter, without what is nested in it. Undefined if the list does not end. */
function splitParameters(afterParenthesis: string): string[] | undefined {
  const parameters: string[] = [];
  let current = '';
  let depth = 0;
  for (const char of afterParenthesis) {
    if (depth === 0 && (char === ',' || char === ')')) {
      parameters.push(current);
      if (char === ')') return parameters;
      current = '';
    } else if ('(<[{'.includes(char)) {
      depth++;
    } else if (')>]}'.includes(char)) {
      depth--;
      current += ' ';
    } else if (depth === 0) {
      current += char;
    }
  }
  return undefined;
}

function nameOf(parameter: string): string | undefined {
  const words = parameter.split('=')[0]?.match(/[\p{ID_Continue}$:]+/gu) ?? [];
  const last = words.pop();
  const followsType = words.some((word) => !/^(const|volatile|struct|class|enum|union|__\w+__)$/.test(word));
  return last !== undefined && followsType && !TYPE_WORDS.test(last) && !last.includes(':') ? last : undefined;
}

/** The names in the first declaration of `kernelName` that starts on the text's first line. */
export function parameterNamesIn(text: string, kernelName: string): (string | undefined)[] | undefined {
  const code = text.replace(/\/\/[^\n]*|\/\*[\s\S]*?\*\//g, (comment) => (comment.includes('\n') ? '\n' : ' '));
  const ownName = kernelName.slice(kernelName.lastIndexOf(':') + 1);
  const start = [...code.matchAll(/([\p{ID_Continue}$]+)\s*\(/gu)].find((call) => call[1] === ownName);
  if (!start || code.slice(0, start.index).includes('\n')) return undefined;
  const parameters = splitParameters(code.slice(start.index + start[0].length));
  return parameters?.some((parameter) => parameter.includes('#')) ? undefined : parameters?.map(nameOf);
}

export class ParameterNames {
  readonly #binaryPath: string;
  readonly #linesByFile = new Map<string, Promise<string[]>>();

  constructor(binaryPath: string) {
    this.#binaryPath = binaryPath;
  }

  /** The kernel's parameters, with names where its source is at hand and is no newer than the binary. */
  async complete(kernelName: string, { source, declared }: RawKernelDeclaration): Promise<typeof declared> {
    if (!source || declared.every((parameter) => parameter.name)) return declared;
    const lines = this.#linesByFile.get(source.file) ?? this.#read(source.file).catch(() => []);
    this.#linesByFile.set(source.file, lines);
    const text = (await lines).slice(source.line - 1, source.line - 1 + MAX_DECLARATION_LINES).join('\n');
    const names = parameterNamesIn(text, kernelName);
    if (names?.length !== declared.length) return declared;
    return declared.map((parameter, index) => (names[index] ? { name: names[index], ...parameter } : parameter));
  }

  async #read(file: string): Promise<string[]> {
    const [source, binary] = await Promise.all([stat(file), stat(this.#binaryPath)]);
    if (!source.isFile() || source.size > MAX_SOURCE_BYTES || source.mtimeMs > binary.mtimeMs) return [];
    return new TextDecoder().decode(await readFile(file)).split(/\r\n?|\n/);
  }
}
