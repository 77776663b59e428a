settings {
    "main": {
        "modeName": "Spell Duel"
    },
    "gamemodes": {
        "ffa": {
            "scoreToWin": 50
        }
    },
    "heroes": {
        "allTeams": {
            "enabledHeroes": ["zenyatta"]
        }
    }
}

#!define eyes eventPlayer.getEyePosition()
#!define ahead(metres) (eyes + eventPlayer.getFacingDirection() * metres)

playervar cooldown
playervar struck
playervar beam

rule "Become a wizard":
    @Event eachPlayer
    eventPlayer.setPrimaryFireEnabled(false)
    hudHeader(eventPlayer, "Fireball: {}".format(ceil(eventPlayer.cooldown) if eventPlayer.cooldown > 0 else "ready"), HudPosition.LEFT, 0, Color.ORANGE, HudReeval.VISIBILITY_AND_STRING)
    chaseAtRate(eventPlayer.cooldown, 0, 1, ChaseRateReeval.DESTINATION_AND_RATE)

rule "Fireball":
    @Event eachPlayer
    @Condition eventPlayer.isAlive()
    @Condition eventPlayer.isHoldingButton(Button.INTERACT)
    @Condition eventPlayer.cooldown == 0
    createProjectile(Projectile.ORB, eventPlayer, eyes, eventPlayer.getFacingDirection(), Relativity.TO_WORLD, ModifyHealth.DAMAGE, Team.ALL, 70, 1, 0, DynamicEffect.BAD_EXPLOSION, DynamicEffect.EXPLOSION_SOUND, 0, 22, 10, 0, 0, 0)
    eventPlayer.cooldown = 4

rule "Lightning":
    @Event eachPlayer
    @Condition eventPlayer.isAlive()
    @Condition eventPlayer.isHoldingButton(Button.RELOAD)
    eventPlayer.struck = raycast(eyes, ahead(35), getAllPlayers(), eventPlayer, false).getPlayerHit()
    if eventPlayer.struck:
        damage(eventPlayer.struck, eventPlayer, 45)
    createBeam(getAllPlayers(), Beam.BAD, eyes, raycast(eyes, ahead(35), getAllPlayers(), eventPlayer, false).getHitPosition(), Color.AQUA, EffectReeval.NONE)
    eventPlayer.beam = getLastCreatedEntity()
    waitUntil(eventPlayer.beam == null, 1)

rule "The beam fades":
    @Event eachPlayer
    @Condition eventPlayer.beam != null
    wait(0.2)
    eventPlayer.beam = null

rule "Blink":
    @Event eachPlayer
    @Condition eventPlayer.isAlive()
    @Condition eventPlayer.isHoldingButton(Button.CROUCH)
    eventPlayer.teleport(raycast(eyes, ahead(12), [], eventPlayer, false).getHitPosition() - eventPlayer.getFacingDirection() * 0.5)
