import { expect, test } from 'vitest';
import { parameterNamesIn } from '../../../electron/core/binary/parameter-names.ts';

test.each([
  ['__global__ void run(const float *__restrict__ in, Map<int, 3> map, int rows[4] = {}) {', ['in', 'map', 'rows']],
  [
    '__global__ void __launch_bounds__(64) run( // first, second\n  int größe /* a, b) */,\n ns::Size n)',
    ['größe', 'n'],
  ],
  ['void run(int, const Params, unsigned long, ns::Size, void (*call)(int)) {', Array(5).fill(undefined)],
  ['void run(int a,\n#if WIDE\n long b\n#endif\n)', undefined],
  ['DEFINE_KERNEL(run)\nvoid run(int other);', undefined],
  ['void run(int unfinished', undefined],
])('%j', (text, names) => {
  expect(parameterNamesIn(text, 'ns::run')).toEqual(names);
});
