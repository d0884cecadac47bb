/** How files in CACHE_DIR are named and encrypted. docs/archive.md has the format, which every release must read. */
import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from "node:crypto";

const FORMAT_VERSION = Buffer.of(1);
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const HEAD_BYTES = FORMAT_VERSION.length + NONCE_BYTES;

/** Names and encrypts one key's files. Nothing about them can be worked out without that key. */
export class KeyCipher {
  readonly folder: string;
  readonly #nameSecret: Buffer;
  readonly #contentSecret: Buffer;

  constructor(key: string, apiAddress: string) {
    const derive = (purpose: string) =>
      Buffer.from(hkdfSync("sha256", key, apiAddress, `sair-graphql ${purpose}`, 32));
    this.folder = derive("folder").toString("hex", 0, 16);
    this.#nameSecret = derive("names");
    this.#contentSecret = derive("contents");
  }

  /** 32 hex digits that stand for `label`, such as a Run's id, in a file's name. */
  nameOf(label: string): string {
    return createHmac("sha256", this.#nameSecret).update(label).digest("hex").slice(0, 32);
  }

  encrypt(label: string, contents: unknown): Buffer {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv("aes-256-gcm", this.#contentSecret, nonce).setAAD(boundTo(label));
    const text = JSON.stringify(contents);
    return Buffer.concat([FORMAT_VERSION, nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()]);
  }

  /** Throws unless the file is whole, and was written in this format, with this key, for this label. */
  decrypt(label: string, file: Buffer): unknown {
    if (file[0] !== FORMAT_VERSION[0]) throw new Error("Unknown format");
    const nonce = file.subarray(FORMAT_VERSION.length, HEAD_BYTES);
    const decipher = createDecipheriv("aes-256-gcm", this.#contentSecret, nonce, {
      authTagLength: TAG_BYTES,
    });
    decipher.setAAD(boundTo(label)).setAuthTag(file.subarray(-TAG_BYTES));
    const text = decipher.update(file.subarray(HEAD_BYTES, -TAG_BYTES));
    // GCM holds nothing back, so this only checks the tag.
    decipher.final();
    return JSON.parse(text.toString());
  }
}

function boundTo(label: string): Buffer {
  return Buffer.concat([FORMAT_VERSION, Buffer.from(label)]);
}
