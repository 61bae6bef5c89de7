// Every rule's name and title. The names are a promise to scripts; docs/findings.md has a section for each.
export const RULES = {
  'name-as-string': 'A symbol is named by a string',
  'address-of-symbol': 'A call is given &symbol instead of the symbol',
  'not-a-symbol': 'A call is given something that is not a symbol',
  'copy-out-of-range': 'A copy reaches past the end of a symbol',
  'wrong-direction': "A copy's direction does not fit its ends",
  'no-code-for-gpu': 'The binary has no code that this GPU can run',
  'unknown-name': 'A module has nothing of the name that was looked up',
  'failed-call': 'A CUDA call failed',
  'wrong-copy': 'The host and a kernel use different copies of a symbol',
  'duplicate-symbol': 'A symbol exists once for each source file',
  'folded-value': "The compiler has put a symbol's initial value into the code",
  'unused-upload': 'No code reads a symbol that was uploaded',
  'stand-in-argument': "A kernel is given a symbol's host address",
  'stand-in-copy': "An ordinary copy is given a symbol's host address",
  'host-assignment': 'Host code assigns to a symbol',
  'partial-pointer': 'Only part of a pointer was written',
  'host-pointer': 'A symbol points to host memory',
  'freed-pointer': 'A symbol points to freed memory',
  'invalid-pointer': 'A symbol points to no memory',
  'address-as-data': 'An address was uploaded where data was meant',
  'count-not-bytes': 'A size is given in elements, not bytes',
  'partial-value': 'A copy ends in the middle of a value',
  'wrong-element-type': 'The uploaded bytes are of another type',
  'layout-mismatch': 'Host and device lay a type out differently',
  'read-before-upload': 'A kernel reads a symbol before its first upload',
  'overwritten-before-use': 'An upload is replaced before any kernel reads it',
  'unordered-upload': 'Nothing orders an upload against a kernel on another stream',
  'unordered-download': 'Nothing orders a download against a kernel on another stream',
  'undone-by-graph': 'A graph replay undoes an upload',
  'lost-in-reset': 'A value is lost in a reset or reload',
  'counter-not-reset': 'A counter carries on from one launch to the next',
  'non-finite': 'A value becomes NaN or infinite',
  'stray-write': 'A kernel changes a symbol that its code does not name',
  'constant-changed': 'A kernel changes a constant',
  'kernel-fault': 'A kernel faults',
} as const;

export type Rule = keyof typeof RULES;

export function isRule(name: string): name is Rule {
  return Object.hasOwn(RULES, name);
}
