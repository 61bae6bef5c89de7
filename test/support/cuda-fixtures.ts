// Compiles the sources in test/fixtures/binaries with each CUDA compiler at hand, and keeps the results.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('../..', import.meta.url));
export const sourceFolder = join(root, 'test/fixtures/binaries');
const cacheFolder = join(root, '.cache/binary-fixtures');
const folders = [...(process.env.PATH ?? '').split(':'), '/usr/local/cuda/bin', join(root, '.cache/cuda12/bin')];

function findAll(program: string): string[] {
  return folders.map((folder) => join(folder, program)).filter((path) => existsSync(path));
}

export function findTool(program: string): string | undefined {
  return findAll(program)[0];
}

export function run(program: string, args: string[], cwd = sourceFolder): string {
  const env = { ...process.env, PATH: folders.join(':') };
  return execFileSync(program, args, { cwd, env, encoding: 'utf8', maxBuffer: 2 ** 28, stdio: 'pipe' });
}

/** `path` is undefined for a version that is not installed, so that its tests show as skipped. */
export const compilers = [12, 13].map((version) => ({
  version,
  path: findAll('nvcc').find((path) => run(path, ['--version']).includes(`release ${version}.`)),
}));
export const newestCompiler = compilers.findLast((compiler) => compiler.path)?.path;

/** Returns the path of `name`, built by nvcc with these arguments. */
export function compile(nvcc: string | undefined, name: string, args: string[]): string {
  if (nvcc === undefined) throw new Error('This test must be skipped without nvcc.');
  const sources = readdirSync(sourceFolder).filter((file) => args.includes(file));
  const inputs = sources.map((file) => [
    readFileSync(join(sourceFolder, file), 'utf8'),
    statSync(join(sourceFolder, file)).mtimeMs,
  ]);
  const key = JSON.stringify([nvcc, statSync(nvcc).mtimeMs, sourceFolder, args, inputs]);
  const folder = join(cacheFolder, createHash('sha256').update(key).digest('hex').slice(0, 16));
  const output = join(folder, name);
  if (!existsSync(output)) {
    mkdirSync(folder, { recursive: true });
    const partial = join(folder, `${process.pid}-${name}`);
    run(nvcc, ['-w', ...args, '-o', partial]);
    renameSync(partial, output);
  }
  return output;
}

/** The number of the first line of a fixture that holds `text`. */
export function lineOf(file: string, text: string): number {
  const index = readFileSync(join(sourceFolder, file), 'utf8')
    .split('\n')
    .findIndex((line) => line.includes(text));
  if (index < 0) throw new Error(`${file} has no line with ${text}`);
  return index + 1;
}
