// Starts the page. scripts/page inlines this module and all that it imports.
import { markStarted } from "./failure.js";
import { startMake } from "./make.js";
import { startMany } from "./many.js";
import { startPaste } from "./paste.js";
import { startRange } from "./range.js";

startMany();
startPaste();
startRange();
startMake();
markStarted();
