import { mkdirSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { announce, fromRoot, npmProgram, run } from '../run.ts';
import { sourceFiles } from '../source-files.ts';

export type Part = 'cli' | 'renderer' | 'app';

const PARTS: Record<Part, { title: string; viteFolders: string[]; sources: string[] }> = {
  cli: { title: 'the command line', viteFolders: ['electron/cli'], sources: ['electron', 'native'] },
  renderer: { title: 'the page', viteFolders: ['renderer'], sources: ['electron', 'native', 'renderer'] },
  app: {
    title: 'the desktop app',
    viteFolders: ['electron/main', 'electron/preload'],
    sources: ['electron', 'native', 'renderer'],
  },
};

function changedMs(path: string): number {
  return statSync(fromRoot(path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

/** Bundles a part unless its stamp is newer than its sources. symscope.js reads the stamp too, so build native code first. */
export function buildScripts(part: Part): void {
  const { title, viteFolders, sources } = PARTS[part];
  const stamp = `dist/${part}.stamp`;
  const builtMs = changedMs(stamp);
  if (['package.json', ...sourceFiles(sources, /./)].every((path) => changedMs(path) <= builtMs)) return;

  announce(`Building ${title}`);
  const started = new Date();
  for (const folder of viteFolders) run(npmProgram('vite'), ['build', '-c', `${folder}/vite.config.ts`, '-l', 'warn']);
  mkdirSync(fromRoot('dist'), { recursive: true });
  writeFileSync(fromRoot(stamp), '');
  // A file that was saved during the build must count as newer.
  utimesSync(fromRoot(stamp), started, started);
}
