// Where programs take a secret under a flag or position whose name does not say so.
import { groupBy } from "../base/groups.js";
import { isPlaceholder, looksLikePassword, secrecyOf } from "./names.js";
import type { SecretRange } from "./span.js";

/** A secret within one of a program's arguments. */
type Place = SecretRange & { index: number };
type Finder = (args: readonly string[]) => Place[];

/** A program's own arguments are read this far, which keeps a line of many programs linear. */
const MAX_ARGUMENTS = 100;

/** The part of an argument that `part` captures. */
function within(args: readonly string[], index: number, from = 0, part = /^(.+)/ds): Place[] {
  const [start, end] = part.exec(args[index]?.slice(from) ?? "")?.indices?.[1] ?? [];
  return start === undefined || end === undefined ? [] : [{ index, start: from + start, end: from + end }];
}

/** A flag's value, be it attached or the next argument. */
const flag =
  (name: RegExp, part?: RegExp): Finder =>
  (args) =>
    args.flatMap((arg, index) => {
      const length = name.exec(arg)?.[0].length;
      if (length === undefined) return [];
      if (length === arg.length)
        return args[index + 1]?.startsWith("-") ? [] : within(args, index + 1, 0, part);
      if (arg[length] === "=") return within(args, index, length + 1, part);
      return arg.startsWith("--") ? [] : within(args, index, length, part);
    });

const each =
  (part: RegExp): Finder =>
  (args) =>
    args.flatMap((_, index) => within(args, index, 0, part));

/** The nth of the arguments that are not flags, from 0. Negative counts from the end. */
const operand =
  (nth: number): Finder =>
  (args) =>
    within(
      args,
      args.flatMap((arg, index) => (/^-|^\/[a-z]+(?:$|:)/i.test(arg) ? [] : [index])).at(nth) ?? -1,
    );

const after =
  (word: RegExp, distance = 1): Finder =>
  (args) =>
    args.flatMap((arg, index) =>
      word.test(arg) && !args[index + distance]?.startsWith("-") ? within(args, index + distance) : [],
    );

const given =
  (arg: RegExp, find: Finder): Finder =>
  (args) =>
    args.some((word) => arg.test(word)) ? find(args) : [];

/** For a place that ordinary words can take too. */
const unlessPlain =
  (find: Finder): Finder =>
  (args) =>
    find(args).filter(({ index, start, end }) => looksLikePassword(args[index]?.slice(start, end) ?? ""));

const P = flag(/^-p/);
const CAPITAL_P = flag(/^-P/);
/** `user:password`, or a key that stands in for the user. */
const LOGIN = /^(?:[^:]*:(?=.)|(?=\S{12,}:$))(.*[^:])/ds;
const ASSIGNED = each(/^[\w.-]+=([^@-].*)/ds);

/** By the words that a command holds in a row: a program, a subcommand, or both. */
const PROGRAMS: Record<string, Finder[]> = {
  curl: [
    flag(/^(?:-[#46GIJLNOSfgijklnqsv]*[uU]|--(?:proxy-)?user)/, LOGIN),
    flag(/^(?:-x|--proxy)/, /^[^:/]+:([^/]+)@/ds),
    flag(/^(?:-E|--(?:proxy-)?cert)/, /^.[^:]+:(.+)/ds),
    flag(/^(?:-[LSfiksv]*b|--cookie)/, /^[^=]+=(.+)/ds),
  ],
  "http,https,xh,httpie": [flag(/^(?:-a|--auth)/, /^(?:[^:]*:)?(.+)/ds)],
  lftp: [flag(/^-u/, /^[^,]*,(.+)/ds)],
  ab: [flag(/^-[AP]/, LOGIN)],
  "etcdctl,httpx,hurl": [flag(/^(?:-u|--user)/, LOGIN)],
  // With a space after it, -p asks for the password, and the next word is the database.
  "mysql,mysqldump,mysqladmin,mysqlimport,mysqlcheck,mysqlsh,mysqlpump,mysqlbinlog,mariadb,mariadb-dump,mariadb-admin":
    [each(/^-p(?!\d+:\d+$)(.+)/ds), after(/^password$/), unlessPlain(after(/^-p$/))],
  "mongo,mongosh,mongodump,mongorestore,mongoexport,mongoimport,mongostat,cqlsh,cypher-shell,couchbase-cli": [
    P,
  ],
  "redis-cli,valkey-cli,redis-benchmark": [
    flag(/^-a/),
    given(/^auth$/i, operand(-1)),
    after(/^requirepass$/i),
  ],
  "sqlcmd,bcp,osql,tsql,isql,mosquitto_pub,mosquitto_sub,ipmitool,zip,unzip": [CAPITAL_P],
  "sqlplus,expdp,impdp,sqlldr,rman": [each(/^[\w=]+\/([^@]+)(?<!\.sql)(?:@|$)/d)],
  "ldapsearch,ldapadd,ldapmodify,ldapdelete,ldapwhoami,ldappasswd": [flag(/^-w/)],
  "ldappasswd,slappasswd": [flag(/^-s/)],
  "smbclient,rpcclient,smbget": [flag(/^(?:-U|--user)/, /^[^%]*%(.+)/ds)],
  xfreerdp: [each(/^\/p:(.+)/ds)],
  "snmpwalk,snmpget,snmpset": [flag(/^-[cAX]/)],
  "7z,7za,7zz,rar,unrar": [each(/^-h?p(.+)/ds)],
  sshpass: [(args) => P(args.slice(0, 3)).slice(0, 1)],
  "plink,pscp,psftp": [after(/^-pw$/)],
  "ssh-keygen": [flag(/^-[NP]/)],
  openssl: [each(/^pass:(.+)/ds), after(/^-(?:k|K|hmac)$/), given(/^passwd$/, unlessPlain(operand(-1)))],
  "keytool,jarsigner,apksigner": [after(/^-(?:(?:src|dest)?(?:store|key)pass|new)$/), each(/^pass:(.+)/ds)],
  signtool: [after(/^\/p$/i)],
  htpasswd: [given(/^-[a-zA-Z]*b/, operand(-1))],
  "dev-certs,useradd,usermod,rdesktop,ncftpput,ncftpget,twine upload,poetry publish,uv publish": [P],
  "unlock-keychain,create-keychain": [P],
  "add-generic-password,add-internet-password": [flag(/^-w/)],
  "set-key-partition-list,nuget push": [flag(/^-k/)],
  "security import": [CAPITAL_P],
  "add_user,change_password,authenticate_user,net user,wpa_passphrase": [operand(1)],
  "net use": [unlessPlain(given(/^\/user:/i, operand(-1)))],
  "sonar-scanner,mvn": [each(/^-Dsonar\.login=(.+)/ds)],
  "wifi connect": [after(/^password$/)],
  "alias set": [given(/^https?:/, operand(3))],
  "ConvertTo-SecureString": [given(/^-AsPlainText$/i, operand(0))],
  "cargo login,vault login,operator unseal,add-authtoken,ngrok authtoken,wandb login,snyk auth,nuget setapikey":
    [unlessPlain(operand(0))],
  "secret set": [flag(/^(?:-b|--body|--value)/)],
  "secrets set,kv put,kv patch": [ASSIGNED],
  "user-secrets set": [operand(1)],
  "secret generic": [flag(/^--from-literal/, /^(?!user(?:name)?=)[^=]+=(.+)/ds)],
  "put-parameter": [given(/SecureString$/, flag(/^--value/))],
  secretsmanager: [flag(/^--secret-(?:string|binary)/)],
  "pulumi config": [given(/^--secret$/, operand(2))],
  "poetry config": [given(/^(?:pypi-token|http-basic)\./, unlessPlain(operand(-1)))],
  "bundle config": [unlessPlain(each(/^\w+:(.+)/ds))],
  "codecov,vercel,doctl": [flag(/^-t/)],
  encrypt_string: [unlessPlain(operand(0))],
  "composer config": [given(/^(?:http-basic|bearer|git\w+-(?:oauth|token))\./, operand(-1))],
  // Whatever the program: `oc login -p`, and `-u USER -p PASSWORD`.
  login: [flag(/^-p/, /^(?!\d+$)(.+)/ds)],
  "-u,-U,--user,--username": [
    (args) => (/^-[pP]$/.test(args[1] ?? "") ? unlessPlain(after(/^-p$/i))(args.slice(0, 3)) : []),
  ],
};

const FINDERS = Object.entries(PROGRAMS).flatMap(([names, finders]) =>
  names.split(",").map((name) => ({ words: name.split(" "), finders })),
);
const BY_FIRST_WORD = groupBy(FINDERS, ({ words }) => words[0]);

/** The words in a row that `argumentSecrets` knows. */
export const KNOWN_COMMANDS: readonly string[] = FINDERS.map(({ words }) => words.join(" "));

/** The secrets in each word of a command. A program counts at any position, as after `sudo` or `docker exec`. */
export function argumentSecrets(argv: readonly string[]): SecretRange[][] {
  const found = argv.map((): SecretRange[] => []);
  const readUpTo = new Map<string, number>();
  argv.forEach((word, position) => {
    const program = word.slice(word.lastIndexOf("/") + 1).replace(/\.exe$/, "");
    // A program that is named again within its arguments has been read already.
    if (position < (readUpTo.get(program) ?? 0)) return;
    for (const { words, finders } of BY_FIRST_WORD.get(program) ?? []) {
      if (words.some((next, at) => at > 0 && argv[position + at] !== next)) continue;
      const first = position + words.length;
      const args = argv.slice(first, first + MAX_ARGUMENTS);
      readUpTo.set(program, position + MAX_ARGUMENTS / 2);
      for (const { index, start, end } of finders.flatMap((find) => find(args)))
        if (!isPlaceholder(args[index]?.slice(start, end) ?? "")) found[first + index]?.push({ start, end });
    }
  });
  return found;
}

const READS_SECRET =
  /(?:^|[ /])(?:--[\w-]*(?:pass\w*|token|key|secret)-(?:stdin|fd)|--with-(?:api-key|token)|-pass(?:in|out)? stdin|sudo -[a-zA-Z]*S[a-zA-Z]*|(?:ch|smb|ht|vnc|mk)?passwd|kinit|cryptsetup|secret-tool store|pass insert|vault login|secrets? (?:set|put|create|versions add)|env add)(?: |$)/;

/** Whether what a command reads from its standard input is a secret. */
export function readsSecret(argv: readonly string[]): boolean {
  const savesSecret =
    argv[0] === "tee" && argv.some((word) => secrecyOf(word.slice(word.lastIndexOf("/") + 1)) === "secret");
  return (
    savesSecret || (!/^(?:grep|sed|awk|cat|tee)$/.test(argv[0] ?? "") && READS_SECRET.test(argv.join(" ")))
  );
}
