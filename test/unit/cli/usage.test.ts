import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { createProgram } from '../../../electron/cli/program.ts';
import { installRoot } from '../../../electron/core/platform/paths.ts';
import { outputOf, refusalOf } from '../../support/command-line.ts';
import { smallRun } from './small-run.ts';

const flagsByCommand = Object.fromEntries(
  createProgram().commands.map((command) => [command.name(), command.options.map(({ long }) => long).join(' ')]),
);

const CAPTURE_FLAGS =
  '--output --force --quiet --keep-last --raw-stream --stop-when --types --kernel --exclude-kernel --symbol ' +
  '--exclude-symbol --launches --every --compiler-symbols --timings-only --buffers --buffer-kernel --buffer-budget ' +
  '--serialize --ring-wait';

// Scripts rely on these: add to them, but never rename or remove one.
test('keeps its commands and flags', () => {
  expect(flagsByCommand).toEqual({
    record: CAPTURE_FLAGS,
    ps: '--json',
    attach: `--duration ${CAPTURE_FLAGS}`,
    standby: '',
    info: '--json',
    symbols: '--values --all --types --json',
    launches: '--launches --kernel --changed --problems --arguments --types --json',
    events: '--json',
    buffers: '--json',
    show: '--launch --before --after --as --types --changed --limit --json',
    history: '--last --find --as --types --json',
    stats: '--launches --limit --json',
    diff: '--absolute --relative --ulps --ignore --strict --types --json',
    banks: '--launch --module --kernel --types --json',
    references: '--symbol --module --json',
    export: '--output --format --symbol --launch --before --after --as --types --history --timings --launches --force',
    open: '',
  });
});

test('the manual names every flag', () => {
  const manual = readFileSync(join(installRoot, 'docs/command-line.md'), 'utf8');
  const flags = Object.values(flagsByCommand).join(' ').split(' ');
  expect(flags.filter((flag) => !manual.includes(flag))).toEqual([]);
});

test('help has examples, and the version is a plain number', () => {
  expect(outputOf('--help')).toContain('symscope record -o');
  expect(outputOf('show', '--help')).toContain('Examples:');
  expect(outputOf('--version')).toMatch(/^\d+\.\d+\.\d+\n$/);
});

test.each([
  ['symbls', /Did you mean symbols/],
  ['show sketch.symcap', /missing required argument 'symbol'.*symscope show --help/],
  ['show sketch.symcap gird', /grid/],
  ['show sketch.symcap grid --launch 0', /count from 1/],
  ['show sketch.symcap grid --launch 5', /launch 5/i],
  ['show sketch.symcap grid --before', /Add --launch/],
  ['show sketch.symcap grid --launch 1 --before --after', /cannot be used with/],
  ['show sketch.symcap grid[6]', /6/],
  ['show sketch.symcap grid --as flaot', /flaot/],
  ['show sketch.symcap grid --types absent.h', /absent\.h cannot be read/],
  ['banks sketch.symcap --kernel absent', /No kernel/],
  ['references sketch.symcap --module absent', /No module/],
  ['symbols absent.symcap', /does not exist/],
  ['symbols notes.txt', /neither a Symscope capture/],
  ['launches .', /is a folder/],
  ['open notes.txt', /neither a Symscope capture/],
  ['open sketch.symcap', /no display/],
])('refuses %s in one line', (words, reason) => {
  const cwd = dirname(smallRun().record());
  writeFileSync(join(cwd, 'notes.txt'), 'Not a capture.\n');
  const env = { ...process.env, DISPLAY: '', WAYLAND_DISPLAY: '' };
  expect(refusalOf(words.split(' '), { cwd, env })).toMatch(reason);
});
