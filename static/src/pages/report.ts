import { find } from "../lib/dom";

find("#print").onclick = () => print();
