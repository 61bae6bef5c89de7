/** The preprocessor, as nvcc runs it for device code. `#include` is passed over: no other file is ever opened. */
import { evaluate, integer, isTrue } from './expression.ts';
import { Macros } from './macros.ts';
import { TokenStream } from './token-stream.ts';
import { DeclarationError, type Token, tokenize, tokensText } from './tokens.ts';

interface Conditional {
  readonly opener: Token;
  isActive: boolean;
  /** No later branch may become active. */
  isSettled: boolean;
}

const IGNORED_DIRECTIVES = ['include', 'include_next', 'import', 'line', 'warning', 'ident', ''];

class Preprocessor {
  readonly output: Token[] = [];
  readonly macros: Macros;
  readonly #conditionals: Conditional[] = [];
  readonly #packStack: { label: string | undefined; packBytes: number | undefined }[] = [];
  #packBytes: number | undefined;

  constructor(inherited: Macros | undefined) {
    this.macros = new Macros(inherited);
  }

  get #isActive(): boolean {
    return this.#conditionals.at(-1)?.isActive ?? true;
  }

  run(tokens: readonly Token[]): void {
    let pending: Token[] = [];
    for (let i = 0; i < tokens.length; i++) {
      const token = tokens[i] as Token;
      if (token.kind !== 'end' && !(token.text === '#' && token.startsLine)) {
        if (this.#isActive) pending.push(token);
        continue;
      }
      this.#emit(this.macros.expand(pending));
      pending = [];
      const start = i + 1;
      while (tokens[i + 1]?.startsLine === false) i++;
      this.#directive(new TokenStream(tokens.slice(start, i + 1), tokens[i] as Token));
    }
    const open = this.#conditionals.at(-1)?.opener;
    if (open) throw new DeclarationError(open, `This #${open.text} has no #endif. Add it.`);
  }

  #emit(tokens: readonly Token[]): void {
    for (let i = 0; i < tokens.length; i++) {
      const token = tokens[i] as Token;
      const operand = token.text === '_Pragma' ? tokens[i + 2] : undefined;
      if (operand) {
        const words = tokenize(operand.text.slice(1, -1), token.source).map(({ kind, text }) => ({
          ...token,
          kind,
          text,
        }));
        this.#pragma(new TokenStream(words, token));
        i += 3;
      } else this.output.push(this.#packBytes ? { ...token, packBytes: this.#packBytes } : token);
    }
  }

  #directive(line: TokenStream): void {
    const name = line.next();
    if (/^(if|ifdef|ifndef|elif|elifdef|elifndef|else|endif)$/.test(name.text)) this.#branch(name, line);
    else if (!this.#isActive || IGNORED_DIRECTIVES.includes(name.text) || name.kind === 'number') return;
    else if (name.text === 'define') this.macros.define(line);
    else if (name.text === 'undef') this.macros.undefine(line.next().text);
    else if (name.text === 'pragma') this.#pragma(line);
    else if (name.text === 'error') {
      throw new DeclarationError(
        name,
        `#${tokensText(line.tokens)}. Put any #define that your build passes at the top.`,
      );
    } else throw new DeclarationError(name, `#${name.text} is not a directive. Correct or remove it.`);
  }

  #branch(name: Token, line: TokenStream): void {
    if (name.text.startsWith('if'))
      this.#conditionals.push({ opener: name, isActive: false, isSettled: !this.#isActive });
    const current = this.#conditionals.at(-1);
    if (!current) throw new DeclarationError(name, `This #${name.text} has no #if. Remove it or add the #if.`);
    if (name.text === 'endif') {
      this.#conditionals.pop();
      return;
    }
    current.isActive = !current.isSettled && this.#holds(name.text, line);
    current.isSettled ||= current.isActive;
  }

  #holds(directive: string, line: TokenStream): boolean {
    if (directive === 'else') return true;
    if (directive.endsWith('def'))
      return this.macros.has(line.expectWord('a name').text) !== directive.endsWith('ndef');
    const tokens: Token[] = [];
    while (!line.isAtEnd) {
      const token = line.next();
      if (token.text === 'defined') {
        const hasParentheses = line.accept('(');
        tokens.push({ ...token, kind: 'number', text: this.macros.has(line.expectWord('a name').text) ? '1' : '0' });
        if (hasParentheses) line.expect(')');
      } else tokens.push(token);
    }
    const condition = new TokenStream(this.macros.expand(tokens), line.peek());
    const value = evaluate(condition, {
      isCondition: true,
      namedOperand: (stream) => {
        if (stream.peek().kind !== 'word') return undefined;
        stream.next();
        if (stream.sees('(')) stream.skip();
        return integer(0n, 64);
      },
    });
    if (!condition.isAtEnd) throw condition.unexpected('the end of the condition');
    return isTrue(value);
  }

  #pragma(line: TokenStream): void {
    if (!line.accept('pack')) return;
    line.expect('(');
    const words = this.macros.expand(line.tokens.slice(line.position)).filter((token) => token.kind !== 'punctuation');
    const [action, label] = words.filter((token) => token.kind === 'word').map((token) => token.text);
    const size = words.find((token) => token.kind === 'number');
    if (action === 'push') this.#packStack.push({ label, packBytes: this.#packBytes });
    else if (action === 'pop') {
      const depth = this.#packStack.findLastIndex((entry) => label === undefined || entry.label === label);
      if (depth >= 0) this.#packBytes = this.#packStack.splice(depth)[0]?.packBytes;
    } else if (action === undefined) this.#packBytes = undefined;
    else if (action !== 'show') throw line.unexpected('push, pop or a size');
    if (!size) return;
    if (!/^(0|1|2|4|8|16)$/.test(size.text)) {
      throw new DeclarationError(size, `#pragma pack cannot be ${size.text}. Use 1, 2, 4, 8 or 16.`);
    }
    this.#packBytes = Number(size.text) || undefined;
  }
}

export function preprocess(text: string, source: string, inherited?: Macros): { stream: TokenStream; macros: Macros } {
  const tokens = tokenize(text, source);
  const preprocessor = new Preprocessor(inherited);
  preprocessor.run(tokens);
  return { stream: new TokenStream(preprocessor.output, tokens.at(-1) as Token), macros: preprocessor.macros };
}
