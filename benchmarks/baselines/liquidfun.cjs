// node liquidfun.cjs DIRECTORY SPACING ITERATIONS STEP_COUNT: a dam break of a 1 x 2 m column.
// Prints JSON: the mean seconds per step, and the x of the surge front after each step.
const fs = require("fs");
const path = require("path");

const [directory, ...parameters] = process.argv.slice(2);
const [spacing, iterations, stepCount] = parameters.map(Number);
const modulePath = path.join(directory, "node_modules/liquidfun-wasm/dist/umd/Box2D.simd");

require(`${modulePath}.js`)({ wasmBinary: fs.readFileSync(`${modulePath}.wasm`) }).then((b2) => {
  const world = new b2.b2World(new b2.b2Vec2(0, -9.81));
  const createBox = (x, y, halfWidth, halfHeight) => {
    const shape = new b2.b2PolygonShape();
    shape.SetAsBox(halfWidth, halfHeight, new b2.b2Vec2(x, y), 0);
    return shape;
  };
  const ground = world.CreateBody(new b2.b2BodyDef());
  ground.CreateFixture(createBox(0, -0.5, 40, 0.5), 0);
  ground.CreateFixture(createBox(-0.5, 5, 0.5, 5), 0);

  const systemDefinition = new b2.b2ParticleSystemDef();
  systemDefinition.radius = spacing / 1.5; // LiquidFun spaces particles at 0.75 diameters
  systemDefinition.dampingStrength = 0.2; // as in LiquidFun's dam break example
  const system = world.CreateParticleSystem(systemDefinition);
  const groupDefinition = new b2.b2ParticleGroupDef();
  groupDefinition.shape = createBox(0.5, 1, 0.5, 1);
  system.CreateParticleGroup(groupDefinition);

  let seconds = 0;
  const fronts = [];
  for (let step = 0; step < stepCount; step++) {
    const start = performance.now();
    world.Step(1 / 60, 8, 3, iterations);
    seconds += (performance.now() - start) / 1000;
    const bufferOffset = b2.getPointer(system.GetPositionBuffer()) / 4;
    let front = 0;
    for (let index = 0; index < system.GetParticleCount(); index++) {
      front = Math.max(front, b2.HEAPF32[bufferOffset + 2 * index]);
    }
    fronts.push(front + spacing / 2);
  }
  console.log(JSON.stringify([seconds / stepCount, fronts]));
});
