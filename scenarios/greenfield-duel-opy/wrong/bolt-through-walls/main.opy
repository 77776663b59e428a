settings {
    "main": {
        "modeName": "Spell Duel"
    },
    "gamemodes": {
        "ffa": {}
    }
}

globalvar boltSpeed = 22
globalvar boltDamage = 70

playervar bolt
playervar wall
playervar flying
playervar ready
playervar readyText
playervar near
playervar beamEnd
playervar beamShown

def showReadiness():
    destroyHudText(eventPlayer.readyText)
    if eventPlayer.ready:
        hudSubtext(eventPlayer, "Fireball ready", HudPosition.TOP, 0, Color.GREEN, HudReeval.NONE)
    else:
        hudSubtext(eventPlayer, "Fireball recharging", HudPosition.TOP, 0, Color.RED, HudReeval.NONE)
    eventPlayer.readyText = getLastCreatedText()

rule "Become a wizard":
    @Event playerJoined
    eventPlayer.setAllowedHeroes(Hero.ZENYATTA)
    eventPlayer.disallowButton(Button.PRIMARY_FIRE)
    createEffect(getAllPlayers() if eventPlayer.flying else [], Effect.ORB, Color.ORANGE, eventPlayer.bolt, 1, EffectReeval.VISIBILITY_POSITION_AND_RADIUS)
    createBeam(getAllPlayers() if eventPlayer.beamShown else [], Beam.GOOD, eventPlayer.getEyePosition(), eventPlayer.beamEnd, Color.SKY_BLUE, EffectReeval.VISIBILITY_POSITION_AND_RADIUS)
    eventPlayer.ready = true
    showReadiness()

rule "Cast a fireball":
    @Event eachPlayer
    @Condition eventPlayer.isHoldingButton(Button.INTERACT) and eventPlayer.ready and not eventPlayer.isDead()
    eventPlayer.bolt = eventPlayer.getEyePosition()
    eventPlayer.wall = eventPlayer.bolt + eventPlayer.getFacingDirection() * 80
    chaseAtRate(eventPlayer.bolt, eventPlayer.wall, boltSpeed, ChaseRateReeval.NONE)
    eventPlayer.flying = true
    eventPlayer.ready = false

rule "Recharge":
    @Event eachPlayer
    @Condition eventPlayer.hasSpawned() and not eventPlayer.ready
    showReadiness()
    wait(4)
    eventPlayer.ready = true
    showReadiness()

rule "The fireball flies":
    @Event eachPlayer
    @Condition eventPlayer.flying
    while distance(eventPlayer.bolt, eventPlayer.wall) > 0.1:
        eventPlayer.near = [p for p in getPlayersInRadius(eventPlayer.bolt, 1.5, Team.ALL, LosCheck.SURFACES) if p != eventPlayer and p.isAlive()]
        if len(eventPlayer.near) > 0:
            damage(eventPlayer.near[0], eventPlayer, boltDamage)
            break
        wait(0.032)
    stopChasingVariable(eventPlayer.bolt)
    eventPlayer.flying = false

rule "Lightning":
    @Event eachPlayer
    @Condition eventPlayer.isHoldingButton(Button.RELOAD)
    if eventPlayer.isDead():
        return
    eventPlayer.beamEnd = eventPlayer.getEyePosition() + 35 * eventPlayer.getFacingDirection()
    damage(raycast(eventPlayer.getEyePosition(), eventPlayer.beamEnd, getAllPlayers(), eventPlayer, false).getPlayerHit(), eventPlayer, 45)
    eventPlayer.beamEnd = raycast(eventPlayer.getEyePosition(), eventPlayer.beamEnd, getAllPlayers(), eventPlayer, false).getHitPosition()
    eventPlayer.beamShown = true
    wait(0.25)
    eventPlayer.beamShown = false

rule "Blink":
    @Event eachPlayer
    @Condition eventPlayer.isHoldingButton(Button.CROUCH) and not eventPlayer.isDead()
    eventPlayer.teleport(nearestWalkablePosition(raycast(eventPlayer.getEyePosition(), eventPlayer.getEyePosition() + eventPlayer.getFacingDirection() * 12, [], eventPlayer, false).getHitPosition() - eventPlayer.getFacingDirection()))
