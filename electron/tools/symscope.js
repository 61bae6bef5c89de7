#!/usr/bin/env node
// The `symscope` command where it is built from source: builds if a source file is newer than the last build.
import { spawnSync } from 'node:child_process';
import { accessSync, constants, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('../..', import.meta.url));
const changedMs = (...path) => statSync(join(root, ...path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

const part = new Map(Object.entries({ open: 'app', serve: 'renderer' })).get(process.argv[2]) ?? 'cli';
const builtMs = changedMs('dist', `${part}.stamp`);
const isNewer = (folder) =>
  readdirSync(join(root, folder), { recursive: true }).some((file) => changedMs(folder, file) > builtMs);
const sources = part === 'cli' ? ['electron', 'native'] : ['electron', 'native', 'renderer'];

if (!changedMs('build/native/out/symscope.node') || changedMs('package.json') > builtMs || sources.some(isNewer)) {
  try {
    accessSync(root, constants.W_OK);
  } catch {
    console.error(
      `symscope: it must be built once, and you may not write to ${root}. As its owner, run \`npm run compile\` there.`,
    );
    process.exit(2);
  }
  // The build writes to stderr alone, and leaves stdin to the recorded program.
  const args = [join(root, 'electron/tools/bootstrap.js'), 'build', part];
  if (spawnSync(process.execPath, args, { stdio: ['ignore', 2, 2] }).status !== 0) process.exit(2);
}
await import('../../dist/cli/symscope.js');
