// A Raspberry Pi Pico in rp2040js, with its USB serial port or its UART on standard input and output.
//
//     node pico.mjs FIRMWARE.uf2 usb|uart
//
// rp2040js has no boot ROM, so this does the ROM's part: it takes the UF2, checks the second-stage loader, and runs it.
import { readFileSync } from "node:fs";
import { ConsoleLogger, LogLevel, Simulator, USBCDC } from "rp2040js";

const FLASH = 0x10000000, LOADER_IN_RAM = 0x20041f00, RP2040_FAMILY = 0xe48bff56;
const [file, line] = process.argv.slice(2);
const simulator = new Simulator(), chip = simulator.rp2040;
chip.logger = new ConsoleLogger(LogLevel.Error);

function check(condition, problem) {
  if (!condition) throw new Error(problem);
}

function takeUf2(bytes) {
  for (let at = 0; at < bytes.length; at += 512) {
    const word = (index) => bytes.readUInt32LE(at + 4 * index);
    check(word(0) === 0x0a324655 && word(1) === 0x9e5d5157 && word(127) === 0x0ab16f30, "not a UF2 block");
    check(word(2) & 0x2000 && word(7) === RP2040_FAMILY, "a block for another chip");
    check(word(4) === 256 && word(3) % 256 === 0, "a block that is not one page");
    check(word(5) === at / 512 && word(6) === bytes.length / 512, "a misnumbered block");
    chip.flash.set(bytes.subarray(at + 32, at + 32 + 256), word(3) - FLASH);
  }
}

function startLoader() {
  let crc = -1;
  for (const byte of chip.flash.subarray(0, 252)) {
    crc ^= byte << 24;
    for (let bit = 0; bit < 8; bit++) crc = crc << 1 ^ (crc < 0 ? 0x04c11db7 : 0);
  }
  check(crc === chip.flashView.getInt32(252, true), "the loader's CRC is wrong");
  chip.sram.set(chip.flash.subarray(0, 256), LOADER_IN_RAM - 0x20000000);
  chip.core.SP = chip.core.PC = LOADER_IN_RAM;
}

// The emulator reads flash whatever the state of its interface, and runs whatever its clocks are set to.
function checkSetUp() {
  const ssi = (offset) => chip.readUint32(0x18000000 + offset) >>> 0;
  check(ssi(0x08) === 1 && ssi(0x00) === 0x005f0300 && ssi(0xf4) === 0xa0002022, "flash is not in quad mode");
  check(chip.pllUsb.frequency === 48e6, `the USB clock is ${chip.pllUsb.frequency} Hz`);
  check(chip.clocks.sysFreq === 125e6, `the CPU's clock is ${chip.clocks.sysFreq} Hz`);
}

// rp2040js's host leaves these requests out.
async function askWhatRealHostsAsk() {
  const usb = chip.usbCtrl, { onEndpointWrite, onEndpointRead } = usb;
  const answer = () => new Promise((resolve) => (usb.onEndpointWrite = (_, bytes) => resolve([...bytes])));
  async function ask(setup, data = []) {
    usb.onEndpointRead = (endpoint, size) => size && usb.endpointReadDone(endpoint, Uint8Array.from(data));
    usb.sendSetupPacket(Uint8Array.from(setup));
    return answer();
  }
  await answer(); // to its last request, which raised DTR
  const device = await ask([0x80, 6, 0, 1, 0, 0, 64, 0]);
  check(device.length === 18 && device[4] === 2 && device[7] === 64, `the device descriptor is ${device}`);
  const coding = [0x80, 0x25, 0, 0, 0, 0, 8];
  check((await ask([0x21, 0x20, 0, 0, 0, 0, 7, 0], coding)).length === 0, "the line coding was not acknowledged");
  check(`${await ask([0xa1, 0x21, 0, 0, 0, 0, 7, 0])}` === `${coding}`, "the line coding does not read back");
  Object.assign(usb, { onEndpointWrite, onEndpointRead });
}

takeUf2(readFileSync(file));
startLoader();
const waiting = [];
let feed;
if (line === "usb") {
  const port = new USBCDC(chip.usbCtrl);
  port.onSerialData = (bytes) => process.stdout.write(bytes);
  port.onDeviceConnected = async () => {
    checkSetUp();
    await askWhatRealHostsAsk();
    feed = () => port.txFIFO.full || port.sendSerialByte(waiting.shift());
  };
} else {
  const uart = chip.uart[0];
  uart.onByte = (byte) => process.stdout.write(Uint8Array.of(byte));
  feed = () => uart.rxFIFO.full || !uart.enabled || uart.feedByte(waiting.shift());
}
process.stdin.on("data", (bytes) => waiting.push(...bytes)).on("end", () => process.exit());

// In short bursts, so that a request need not wait long for its turn.
function run() {
  for (let burst = 0; burst < 200; burst++) {
    if (feed && waiting.length) feed();
    let cycles = 0;
    while (cycles < 200) cycles += chip.core.executeInstruction();
    simulator.clock.tick(cycles * 8);
  }
  setImmediate(run);
}
run();
